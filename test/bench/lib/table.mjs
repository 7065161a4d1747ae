import { availableParallelism, cpus, loadavg, release, totalmem, type } from 'node:os';

export function describeMachine() {
  return [
    `${cpus()[0]?.model}, ${availableParallelism()} cores, ${Math.round(totalmem() / 2 ** 30)} GiB`,
    `${type()} ${release()}`,
    `Node ${process.versions.node}`,
    `load average ${loadavg()[0].toFixed(2)} at the start`,
  ].join('; ');
}

const columns = {
  work: 'Work',
  ours: 'VerbsLab',
  peerName: 'Beside',
  peer: 'Its figure',
  ratio: 'Ratio',
  target: 'Target',
  verdict: 'Met',
};

/** A Markdown table that also lines up in a terminal, without the columns that no row uses. */
export function formatTable(rows) {
  const cells = rows.map((row) => ({ ...row, verdict: row.target && (row.met ? 'yes' : 'NO') }));
  const padded = Object.entries(columns)
    .filter(([key]) => cells.some((row) => row[key]))
    .map(([key, title]) => {
      const texts = cells.map((row) => row[key] ?? '');
      const width = Math.max(...[title, ...texts].map((text) => text.length));
      return [title, '-'.repeat(width), ...texts].map((text) => text.padEnd(width));
    });
  return padded[0].map((_, line) => `| ${padded.map((column) => column[line]).join(' | ')} |`).join('\n');
}
