const cell = (text: string): string => text.replaceAll(/\s+/g, ' ').replaceAll('|', '\\|').trim();
const row = (cells: readonly string[]): string => `| ${cells.map(cell).join(' | ')} |`;

export const code = (text: string): string => `\`${text}\``;

export function markdownTable(headings: readonly string[], rows: readonly string[][]): string[] {
  return rows.length === 0 ? [] : [[headings, headings.map(() => '---'), ...rows].map(row).join('\n')];
}
