import { useState } from "preact/hooks";

type Props = ({ type: "number" } | { type: "text" }) & {
  id?: string;
  value: string | number | undefined;
  onCommit(text: string): void;
  onFocus?(): void;
  class?: string;
  placeholder?: string;
  "aria-label"?: string;
};

/** Reports its text on Enter or on leaving. Until then it keeps what was typed, however often the page redraws. */
export function CommittedInput({ value, onCommit, ...attributes }: Props) {
  const [typed, setTyped] = useState<string>();
  return (
    <input
      {...attributes}
      value={typed ?? value ?? ""}
      onInput={({ currentTarget }) => setTyped(currentTarget.value)}
      onKeyDown={({ key, currentTarget }) => key === "Enter" && currentTarget.blur()}
      onBlur={() => setTyped(undefined)}
      onChange={({ currentTarget }) => {
        setTyped(undefined);
        onCommit(currentTarget.value);
      }}
    />
  );
}
