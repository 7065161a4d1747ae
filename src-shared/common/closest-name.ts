const LONGEST_NAME = 96;

/** Insertions, deletions, replacements and swaps of neighbours. */
function editDistance(a: string, b: string): number {
  let twoBack: number[] = [];
  let previous = Array.from({ length: b.length + 1 }, (_, index) => index);
  const at = (row: number[], index: number) => row[index] ?? Infinity;
  for (let i = 1; i <= a.length; i++) {
    const row = [i];
    for (let j = 1; j <= b.length; j++) {
      const replace = at(previous, j - 1) + (a[i - 1] === b[j - 1] ? 0 : 1);
      const swap = a[i - 1] === b[j - 2] && a[i - 2] === b[j - 1] ? at(twoBack, j - 2) + 1 : Infinity;
      row.push(Math.min(at(previous, j) + 1, at(row, j - 1) + 1, replace, swap));
    }
    [twoBack, previous] = [previous, row];
  }
  return at(previous, b.length);
}

function letters(name: string): string {
  return name.toLowerCase().replace(/[^a-z0-9]/g, '');
}

/** The name that a misspelt or shortened one most likely stands for. */
export function closestName(written: string, names: readonly string[]): string | undefined {
  const wanted = letters(written);
  if (wanted.length < 2 || wanted.length > LONGEST_NAME) return undefined;
  const ranked = names
    .map((name) => ({ name, plain: letters(name), distance: editDistance(wanted, letters(name)) }))
    .sort((a, b) => a.distance - b.distance);
  const match =
    ranked.find(({ distance }) => distance <= Math.min(3, Math.max(1, wanted.length / 4))) ??
    ranked.find(({ plain }) => plain.endsWith(wanted)) ??
    ranked.find(({ plain }) => wanted.length > 3 && plain.includes(wanted));
  return match?.name;
}
