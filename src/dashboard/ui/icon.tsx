import type { VNode } from 'preact';

/** Strokes on a grid of 24. */
const PATHS = {
  overview: 'M3 12h4l3-8 4 16 3-8h4',
  campaigns: 'M4 10v4h4l10 5V5L8 10zM8 14l1 6M21 10v4',
  messages: 'M4 5h16v11h-9l-5 4v-4H4z',
  numbers: 'M7 3h10v18H7zM11 17.5h2',
  tenants: 'M4 21V5h10v16M14 10h6v11M2 21h20M8 9h2M8 13h2M8 17h2',
  usage: 'M5 20v-7M12 20V4M19 20V9',
  audit: 'M5 3h14v18H5zM9 8h6M9 12h6M9 16h3',
  warning: 'M12 4l9 16H3zM12 10v4M12 17v.1',
  check: 'M5 12.5l4.5 4.5L19 7.5',
  upload: 'M12 16V4M7 9l5-5 5 5M4 16v4h16v-4',
  search: 'M11 4a7 7 0 1 0 0 14 7 7 0 0 0 0-14M16 16l5 5',
};
export type IconName = keyof typeof PATHS;

export function Icon({ name }: { name: IconName }): VNode {
  return (
    <svg class="icon" viewBox="0 0 24 24" aria-hidden="true">
      <path d={PATHS[name]} />
    </svg>
  );
}
