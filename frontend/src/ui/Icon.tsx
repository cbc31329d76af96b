const PATHS = {
  logo: "M8 1.5l6 3v7l-6 3-6-3v-7zM2 4.5l6 3 6-3M8 7.5v7",
  first: "M3.5 3v10M12.5 3.5v9L6 8z",
  previous: "M10 3.5L5.5 8l4.5 4.5",
  play: "M4.5 2.5v11L13 8z",
  pause: "M5 3v10M11 3v10",
  next: "M6 3.5L10.5 8 6 12.5",
  last: "M12.5 3v10M3.5 3.5v9L10 8z",
  close: "M4 4l8 8M12 4l-8 8",
  folder: "M1.5 3.5h4.5l1.5 2h7v7.5h-13z",
  upload: "M8 10.5v-8M5 5.5l3-3 3 3M2.5 10.5v3h11v-3",
  download: "M8 2.5v8M5 7.5l3 3 3-3M2.5 10.5v3h11v-3",
  settings: "M2 4.5h7M12 4.5h2M2 11.5h2M7 11.5h7M9 3v3h3V3zM4 10v3h3v-3z",
  theme: "M13.5 9.5a5.8 5.8 0 11-7-7 5 5 0 007 7z",
  help: "M5.5 5.5a2.5 2.5 0 114 2c-1 .7-1.5 1.2-1.5 2.5M8 13v.1",
  fork: "M4.5 2v12M4.5 10.5c0-3.5 7-2 7-7.5M9.5 4.5l2-2 2 2",
  swap: "M2.5 5h11M11 2.5L13.5 5 11 7.5M13.5 11h-11M5 8.5L2.5 11 5 13.5",
  edit: "M2.5 13.5l.7-3L11 2.7 13.3 5l-7.8 7.8zM9.5 4.2l2.3 2.3",
  plus: "M8 3.5v9M3.5 8h9",
  minus: "M3.5 8h9",
  fit: "M2.5 6V2.5H6M10 2.5h3.5V6M13.5 10v3.5H10M6 13.5H2.5V10",
  up: "M8 13V3M4 7l4-4 4 4",
  undo: "M5.5 3L2.5 6l3 3M2.5 6h7a3.5 3.5 0 010 7H7",
  redo: "M10.5 3l3 3-3 3M13.5 6h-7a3.5 3.5 0 000 7H9",
  pin: "M5 2h6M6 2v4.5L3.5 10h9L10 6.5V2M8 10v4.5",
  copy: "M5.5 5.5h8v8h-8zM10.5 5.5v-3h-8v8h3",
};

export type IconName = keyof typeof PATHS;

export function Icon({ name }: { name: IconName }) {
  return (
    <svg class="icon" viewBox="0 0 16 16" aria-hidden="true">
      <path d={PATHS[name]} />
    </svg>
  );
}

interface IconButtonProps {
  icon: IconName;
  label: string;
  keys?: string;
  disabled?: boolean;
  onClick(): void;
}

export function IconButton({ icon, label, keys, ...rest }: IconButtonProps) {
  return (
    <button type="button" class="icon-only" aria-label={label} title={keys ? `${label} (${keys})` : label} {...rest}>
      <Icon name={icon} />
    </button>
  );
}
