import { create } from 'zustand';
import type { ThemeChoice } from '../../src-shared/api/app.ts';
import { call } from '../platform/api.ts';

const systemIsDark = matchMedia('(prefers-color-scheme: dark)');
const SERIES_COLOURS = 8;

export const useTheme = create<{ choice: ThemeChoice; shown: 'light' | 'dark' }>(() => ({
  choice: 'system',
  shown: 'light',
}));

function show(choice: ThemeChoice): void {
  const system = systemIsDark.matches ? 'dark' : 'light';
  const shown = choice === 'system' ? system : choice;
  document.documentElement.dataset.theme = shown;
  useTheme.setState({ choice, shown });
}

show('system');
systemIsDark.addEventListener('change', () => show(useTheme.getState().choice));
// Settings that cannot be read are reported when the user next changes them.
call('app.theme').then(show, () => {});

export function chooseTheme(choice: ThemeChoice): Promise<void> {
  show(choice);
  return call('app.setTheme', choice);
}

/** A token's present value, for a canvas, which cannot use var(). Depend on `useTheme`'s `shown` to follow it. */
export function token(name: string): string {
  return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
}

export function seriesPalette(): string[] {
  return Array.from({ length: SERIES_COLOURS }, (_, index) => token(`series-${index + 1}`));
}

/** The nth series' colour, for CSS and SVG. */
export function seriesColour(index: number): string {
  return `var(--series-${(index % SERIES_COLOURS) + 1})`;
}
