// The OpenMetrics text format. Every metric is a gauge, so that Prometheus' older text format reads the same lines.
import { entryOf } from '../../../src-shared/common/collections.ts';

export const OPEN_METRICS_TYPE = 'application/openmetrics-text; version=1.0.0; charset=utf-8';

/** One that is undefined or empty is left out. */
export type Labels = Record<string, string | number | undefined>;

/** Prometheus wants base units, so rates are in bytes and times in seconds. */
const units = {
  'Gb/s': { suffix: '_bytes_per_second', convert: (gbps: number) => (gbps * 1e9) / 8 },
  ns: { suffix: '_seconds', convert: (ns: number) => ns / 1e9 },
};

export interface Metric {
  /** Without `verbslab_` and the unit. */
  name: string;
  help: string;
  /** That of the values which are given. */
  unit?: keyof typeof units;
}

function labelsText(labels: Labels): string[] {
  return Object.entries(labels).flatMap(([name, value = '']) => {
    const text = String(value).replace(/[\\"]/g, '\\$&').replaceAll('\n', '\\n');
    return text === '' ? [] : `${name}="${text.replace(/[\p{Cc}\p{Cs}]/gu, ' ')}"`;
  });
}

/** Takes samples in any order, and writes each metric's together, as the format demands. */
export class MetricSet {
  private readonly families = new Map<string, { help: string; samples: Map<string, number> }>();

  /** A figure that was not measured gets no sample. */
  add({ name, help, unit }: Metric, labels: Labels, value: number | boolean | null | undefined): void {
    if (value === null || value === undefined) return;
    const { suffix = '', convert = Number } = unit ? units[unit] : {};
    const family = entryOf(this.families, `verbslab_${name}${suffix}`, () => ({ help, samples: new Map() }));
    family.samples.set(labelsText(labels).join(','), convert(Number(value)));
  }

  /** `common` goes on every sample. */
  *lines(common: Labels, timestamp?: Date): Generator<string> {
    const shared = labelsText(common);
    const stamp = timestamp ? ` ${Math.floor(timestamp.getTime() / 1000)}` : '';
    for (const [name, { help, samples }] of this.families) {
      yield `# HELP ${name} ${help}\n# TYPE ${name} gauge\n`;
      for (const [own, value] of samples) {
        const labels = [...shared, own].filter(Boolean).join(',');
        yield `${name}${labels && `{${labels}}`} ${value}${stamp}\n`;
      }
    }
    yield '# EOF\n';
  }
}
