// Which members are there to be tested, and when those that dropped out are tried again.
import type { Problem } from '../../../src-shared/model/problem.ts';
import type { Study } from '../study.ts';
import { ask } from '../study.ts';

/** A try can take as long as a login does to time out, so the rounds between tries grow by this factor. */
const BACK_OFF = 4;
/** A member that drops out this often would only spoil more rounds. */
const MOST_LOSSES = 3;

export class Attendance {
  /** By member id, why it last dropped out. */
  readonly causes = new Map<number, Problem>();
  lossCount = 0;
  private readonly gone = new Set<number>();
  private readonly losses = new Map<number, number>();
  private roundsToWait = 1;
  private roundsWaited = 0;

  constructor(private readonly aliases: readonly string[]) {}

  has(id: number): boolean {
    return !this.gone.has(id);
  }

  lossesOf(id: number): number {
    return this.losses.get(id) ?? 0;
  }

  lose(id: number, cause: Problem): void {
    if (this.gone.has(id)) return;
    this.gone.add(id);
    this.causes.set(id, cause);
    this.losses.set(id, this.lossesOf(id) + 1);
    this.lossCount++;
  }

  /** Call it before each round. */
  isRecallDue(): boolean {
    if (this.awaited.length === 0 || this.roundsWaited++ < this.roundsToWait) return false;
    [this.roundsWaited, this.roundsToWait] = [0, BACK_OFF * this.roundsToWait];
    return true;
  }

  async *recall(): Study<void> {
    const { awaited } = this;
    if (awaited.length === 0) return;
    const back = new Set(
      yield* ask(
        'restart',
        awaited.map((id) => this.aliases[id] as string),
      ),
    );
    for (const id of awaited) if (back.has(this.aliases[id] as string)) this.gone.delete(id);
  }

  private get awaited(): number[] {
    return [...this.gone].filter((id) => this.lossesOf(id) < MOST_LOSSES);
  }
}
