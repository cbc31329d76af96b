import type { ComponentChildren } from "preact";

/** A part that scrolls and may hold no control, so that the keyboard needs a stop of its own there. */
export function Scroll({
  label,
  class: more = "",
  children,
}: {
  label: string;
  class?: string;
  children: ComponentChildren;
}) {
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: the arrows scroll it
    <section class={`scroll ${more}`} aria-label={label} tabIndex={0}>
      {children}
    </section>
  );
}
