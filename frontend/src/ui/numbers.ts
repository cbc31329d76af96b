export const clamp = (value: number, least: number, most: number) => Math.max(least, Math.min(most, value));

/** Never rounds a doubt away: only a certainty reads 0% or 100%. */
export function percent(probability: number): string {
  if (probability > 1e-6 && probability < 0.005) return "<1%";
  if (probability < 1 - 1e-6 && probability >= 0.995) return ">99%";
  return `${Math.round(Math.abs(probability) * 100)}%`;
}

/** Of something that is listed as possible, however unlikely. */
export const chance = (probability: number) => percent(Math.max(probability, 1e-3));

export const count = (amount: number, noun: string) =>
  `${amount.toLocaleString("en")} ${noun}${amount === 1 ? "" : "s"}`;

/** About three significant digits, and every digit before the point. */
export function figure(value: number): string {
  const size = Math.abs(value);
  return value.toFixed(size >= 100 || size === 0 ? 0 : size >= 10 ? 1 : 2).replace("-", "−");
}

export const millimetres = (metres: number) => `${figure(1000 * metres)} mm`;

/** For terms that add up: with their sign, and to the same place unless they are large. */
export function signed(value: number): string {
  if (Number.isNaN(value)) return "–";
  const size = Math.abs(value);
  const digits = size === Infinity ? "∞" : size >= 1e6 ? size.toExponential(1) : size.toFixed(size >= 1000 ? 0 : 2);
  return digits === "0.00" ? digits : `${value < 0 ? "−" : "+"}${digits}`;
}
