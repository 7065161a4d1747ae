import { formatCount } from '../../../src-shared/common/units.ts';
import type { FieldIssue, FieldPath } from '../../../src-shared/model/experiment/diagnostic.ts';
import { limits } from '../limits.ts';

interface Collected {
  findings: FieldIssue[];
  counts: Record<FieldIssue['severity'], number>;
}

/** A field of the config under check, at which problems are reported. */
export class Place {
  constructor(
    private readonly collected: Collected = { findings: [], counts: { error: 0, warning: 0 } },
    private readonly path: FieldPath = [],
  ) {}

  get findings(): FieldIssue[] {
    return this.collected.findings;
  }

  /** In the whole config so far. */
  get errorCount(): number {
    return this.collected.counts.error;
  }

  at(...steps: FieldPath): Place {
    return new Place(this.collected, [...this.path, ...steps]);
  }

  error(message: string, code?: FieldIssue['code']): void {
    this.add('error', message, code);
  }

  warn(message: string): void {
    this.add('warning', message);
  }

  /** Warns that this field was given, but does nothing where it stands. */
  noEffect(reason: string): void {
    this.warn(`${this.name} has no effect: ${reason}.`);
  }

  /** Tells whether the value lies within the bounds, and reports it if not. */
  within(value: number, least: number, most = Infinity): boolean {
    if (value >= least && value <= most) return true;
    const bounds = most === Infinity ? `${least} or more` : `from ${least} to ${formatCount(most)}`;
    this.error(`${this.name} is ${value}, but must be ${bounds}.`);
    return false;
  }

  private get name(): string {
    return this.path.findLast((step) => typeof step === 'string' && !/^-?\d+$/.test(step))?.toString() ?? '';
  }

  private add(severity: FieldIssue['severity'], message: string, code?: FieldIssue['code']): void {
    if (this.collected.counts[severity]++ > limits.diagnostics) return;
    this.collected.findings.push({ severity, ...(code && { code }), message, path: this.path });
  }
}
