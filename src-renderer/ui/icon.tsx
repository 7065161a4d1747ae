import type { ReactNode } from 'react';

const ring = 'M8 1.75a6.25 6.25 0 1 0 0 12.5a6.25 6.25 0 0 0 0-12.5';

const paths = {
  mark: 'M1.5 5.5h2.7L8 13l3.6-9.5h2.9',
  home: 'M2.5 7.2 8 2.3l5.5 4.9v6.3H9.7V9.7H6.3v3.8H2.5z',
  hosts: 'M2 2.5h12V7H2zM2 9h12v4.5H2zM4.5 4.75h1M4.5 11.25h1',
  experiment: 'M5.5 2h5M6.5 2v4.3L2.7 13a.7.7 0 0 0 .6 1h9.4a.7.7 0 0 0 .6-1L9.5 6.3V2M4.5 10h7',
  pulse: 'M1.5 8.5h3l2-5.5 3 10 2-4.5h3',
  results: 'M2 2v12h12M5.5 11V8M8.75 11V4.5M12 11V6.5',
  campaigns: 'M8 2 1.75 5.2 8 8.4l6.25-3.2zM1.75 8.1 8 11.3l6.25-3.2M1.75 11 8 14.2l6.25-3.2',
  fabric: 'M2 2h12v12H2zM6 2v12M10 2v12M2 6h12M2 10h12',
  play: 'M4.5 2.7v10.6L13 8z',
  pause: 'M5.5 3v10M10.5 3v10',
  stop: 'M3.5 3.5h9v9h-9z',
  add: 'M8 3v10M3 8h10',
  close: 'm4 4 8 8M12 4l-8 8',
  check: 'm3 8.5 3.3 3.3L13 4.5',
  trash: 'M2.5 4h11M6 4V2.3h4V4M4 4l.6 9.7h6.8L12 4M6.7 7v4M9.3 7v4',
  copy: 'M5.5 5.5h8v8h-8zM10.5 3.5v-1h-8v8h1',
  edit: 'm2.5 13.5.7-3.2 7.9-7.9 2.5 2.5-7.9 7.9zM9.5 4l2.5 2.5',
  open: 'M2 13V3h4l1.5 1.8H14V13z',
  save: 'M2.5 2.5h9l2 2v9h-11zM5 2.5v3h5v-3M5 13.5V9h6v4.5',
  download: 'M8 2v8M4.7 7 8 10.3 11.3 7M2.5 13.5h11',
  picture: 'M2 3h12v10H2zM2 11l3.5-3.5 3 3 2-2L14 12M10.5 5.8h.1',
  undo: 'M5.5 3 2.5 6l3 3M2.5 6h7.5a3.5 3.5 0 0 1 0 7H7',
  redo: 'm10.5 3 3 3-3 3M13.5 6H6a3.5 3.5 0 0 0 0 7h3',
  refresh: 'M13.3 8A5.3 5.3 0 1 1 11.6 4.1L13.3 5.7M13.3 2.5v3.2h-3.2',
  search: 'M7 2.5a4.5 4.5 0 1 0 0 9a4.5 4.5 0 0 0 0-9M10.3 10.3l3.4 3.4',
  compare: 'M2 5h11M10.5 2.5 13 5l-2.5 2.5M14 11H3M5.5 8.5 3 11l2.5 2.5',
  sliders: 'M2.5 4.5h11M2.5 11.5h11M6 2.5v4M10 9.5v4',
  list: 'M2.5 4h11M2.5 8h11M2.5 12h11',
  up: 'm4 10 4-4 4 4',
  down: 'm4 6 4 4 4-4',
  left: 'M10 4 6 8l4 4',
  right: 'm6 4 4 4-4 4',
  info: `${ring}M8 7.3v4M8 4.9v.1`,
  good: `${ring}M5.3 8.2l1.9 1.9 3.5-3.9`,
  bad: `${ring}M5.8 5.8l4.4 4.4M10.2 5.8l-4.4 4.4`,
  warning: 'M8 2 1.5 13.5h13zM8 6.5v3.2M8 11.6v.1',
  system: 'M2 3h12v8H2zM5.5 13.7h5M8 11v2.7',
  light:
    'M8 5.2a2.8 2.8 0 1 0 0 5.6a2.8 2.8 0 0 0 0-5.6M8 1.5v1.3M8 13.2v1.3M1.5 8h1.3M13.2 8h1.3M3.4 3.4l.9.9M11.7 11.7l.9.9M3.4 12.6l.9-.9M11.7 4.3l.9-.9',
  dark: 'M13.5 9.6A5.8 5.8 0 0 1 6.4 2.5a5.8 5.8 0 1 0 7.1 7.1',
};

export type IconName = keyof typeof paths;

/** Decoration only: the words beside it, or its button's label, carry the meaning. */
export function Icon({ name, size = 16 }: { name: IconName; size?: number }): ReactNode {
  return (
    <svg className="icon" width={size} height={size} viewBox="0 0 16 16" aria-hidden="true">
      <path
        d={paths[name]}
        fill="none"
        stroke="currentColor"
        strokeWidth={1.5}
        strokeLinecap="round"
        strokeLinejoin="round"
        vectorEffect="non-scaling-stroke"
      />
    </svg>
  );
}
