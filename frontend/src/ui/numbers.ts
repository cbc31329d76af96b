export const clamp = (value: number, least: number, most: number) => Math.max(least, Math.min(most, value));

/** Never rounds a doubt away: only a certainty reads 0% or 100%. */
export function percent(probability: number): string {
  if (probability > 1e-6 && probability < 0.005) return "<1%";
  if (probability < 1 - 1e-6 && probability >= 0.995) return ">99%";
  return `${Math.round(Math.abs(probability) * 100)}%`;
}

export const count = (amount: number, noun: string) =>
  `${amount.toLocaleString("en")} ${noun}${amount === 1 ? "" : "s"}`;

/** About three significant digits, and every digit before the point. */
export function figure(value: number): string {
  const size = Math.abs(value);
  return value.toFixed(size >= 100 || size === 0 ? 0 : size >= 10 ? 1 : 2).replace("-", "−");
}
