// Keeps every port loaded for hours. Each pair has a run of its own beside the others', and this loop starts and
// stops them as ports come and go.
import { entryOf } from '../../../../src-shared/common/collections.ts';
import { NS_PER_MS } from '../../../../src-shared/common/duration.ts';
import { formatSpan } from '../../../../src-shared/common/units.ts';
import { ask, type Study } from '../../study.ts';
import { Journal } from './journal.ts';
import { Pair } from './pair.ts';
import { cellsOf, meshesOf, pairsWithin } from './pairing.ts';
import { Port } from './port.ts';
import { SagWatch } from './sag.ts';
import type { BurnInResult, BurnInSetting } from './setting.ts';
import { judgeBurnIn } from './verdict.ts';

const TICK_MS = 500;
/** So that no pair's set-up runs out of time behind thousands of others. */
const MOST_STARTING = 256;
/** How long it may go on for ports that have time to make up. */
const OVERTIME = { leastMs: 60_000, msForEachPort: 100, share: 0.05 };
/** A large record takes a while to keep. */
const REPORTS = { leastMs: 5000, msForEachPort: 10, shareAfterNews: 0.1 };
/** Hosts that are all lost within this time were lost by the leader. */
const AT_ONCE_MS = 30_000;

class Load {
  private readonly ports: Port[];
  private readonly rails: Port[][][];
  private readonly pairs = new Map<number, Pair>();
  private readonly sags: SagWatch;
  private readonly tended = new Set<Port>();
  private readonly going = new Set<Promise<void>>();
  private readonly errors: unknown[] = [];
  private readonly lastNs: number;
  private reportedMs = Number.NEGATIVE_INFINITY;
  private isPaused = false;

  constructor(
    private readonly setting: BurnInSetting,
    private readonly journal: Journal,
  ) {
    const { askedNs, elapsedNs } = journal.record;
    this.ports = setting.ports.map((given) => new Port(given, journal));
    this.rails = cellsOf(this.ports).filter((cells) => cells.flat().length > 1);
    this.sags = new SagWatch(setting.limits, journal);
    const overtimeMs = OVERTIME.leastMs + OVERTIME.msForEachPort * this.ports.length;
    this.lastNs = Math.max(askedNs, elapsedNs) + OVERTIME.share * askedNs + overtimeMs * NS_PER_MS;
  }

  async *run(): Study<void> {
    const { setting, journal } = this;
    try {
      for (let lastMs = performance.now(); !this.isDone && !setting.signal.aborted && this.errors.length === 0; ) {
        yield* this.tendPorts();
        yield* this.arrangePairs();
        this.sags.tick(this.pairs.values());
        await this.reportIfDue();
        yield* ask('wait', { ms: TICK_MS });
        // A leader that was asleep has not watched.
        journal.record.elapsedNs += Math.round(Math.min(performance.now() - lastMs, 10 * TICK_MS) * NS_PER_MS);
        lastMs = performance.now();
      }
      // Before the traffic stops, since stopping it moves error counters.
      const looks: Promise<void>[] = [];
      for (const port of setting.signal.aborted ? [] : this.ports)
        looks.push((yield* this.begin(port.look(true, setting.signal))).ended);
      await Promise.all(looks);
      this.excuseCommonLoss();
    } finally {
      for (const pair of this.pairs.values()) pair.stop();
      await Promise.all(this.going);
    }
    if (this.errors.length > 0) throw this.errors[0];
  }

  /** A host that was lost cannot pass, so nobody waits for it. */
  private get isDone(): boolean {
    const { askedNs, elapsedNs } = this.journal.record;
    const isAwaited = ({ record }: Port): boolean =>
      record.loadedNs < askedNs &&
      (elapsedNs < askedNs || (record.losses === 0 && askedNs - record.loadedNs < this.lastNs - elapsedNs));
    return !this.rails.some((cells) => cells.some((cell) => cell.some(isAwaited)));
  }

  private async *begin(study: Study<void>): Study<{ ended: Promise<void> }> {
    const ended: Promise<void> = (yield* ask('meanwhile', study)).ended
      .catch((error: unknown) => void this.errors.push(error))
      .finally(() => this.going.delete(ended));
    this.going.add(ended);
    return { ended };
  }

  private async *tendPorts(): Study<void> {
    this.excuseCommonLoss();
    for (const port of this.ports) {
      if (this.tended.has(port) || port.dueMs > performance.now()) continue;
      this.tended.add(port);
      const { ended } = yield* this.begin(port.isLost ? port.bringBack() : port.look(false, this.setting.signal));
      void ended.then(() => this.tended.delete(port));
    }
  }

  /** When the leader's own network fails, or it sleeps, no host is at fault. One that restarted is still found out. */
  private excuseCommonLoss(): void {
    const { ports } = this;
    const isRecent = ({ lostAtMs }: Port): boolean => performance.now() - lostAtMs < AT_ONCE_MS;
    const isCommon = ports.every(isRecent) && ports.some(({ record }) => record.host !== ports[0]?.record.host);
    if (isCommon) for (const port of ports) port.excuseLoss();
    const words =
      'The leader lost all its hosts at once. That is held against none of them, and the time does not count.';
    if (isCommon && !this.isPaused) this.journal.note('paused', undefined, words);
    this.isPaused = isCommon;
  }

  private pairOf([a, b]: readonly [Port, Port]): Pair {
    const ends = a.place < b.place ? ([a, b] as const) : ([b, a] as const);
    const key = ends[0].place * this.journal.record.ports.length + ends[1].place;
    return entryOf(this.pairs, key, () => new Pair(ends, this.setting, this.journal));
  }

  private async *arrangePairs(): Study<void> {
    const isTroubled = (cell: readonly Port[]): boolean =>
      cell.some(({ isInDoubt }) => isInDoubt) || pairsWithin(cell).some((ends) => this.pairOf(ends).failures > 0);
    const meshes = this.rails.flatMap((cells) => meshesOf(cells, ({ isThere }) => isThere, isTroubled));
    const wanted = new Set(meshes.flatMap(pairsWithin).map((ends) => this.pairOf(ends)));
    const coming = [...wanted].filter(({ isFlowing, failures }) => !isFlowing && failures === 0);
    // A port keeps its former partners until it has its new ones.
    const waiting = new Set(coming.flatMap(({ ends }) => ends));
    for (const [key, pair] of this.pairs) {
      if (wanted.has(pair)) continue;
      if (!pair.isBusy) this.pairs.delete(key);
      else if (!pair.ends.some((port) => waiting.has(port))) pair.stop();
    }
    let room = MOST_STARTING - [...wanted].filter(({ isSettingUp }) => isSettingUp).length;
    for (const pair of wanted) if (pair.isDue && room-- > 0) yield* this.begin(pair.load());
  }

  private async reportIfDue(): Promise<void> {
    const usualMs = Math.max(REPORTS.leastMs, REPORTS.msForEachPort * this.ports.length);
    if (performance.now() - this.reportedMs < usualMs * (this.journal.hasNews ? REPORTS.shareAfterNews : 1)) return;
    this.reportedMs = performance.now();
    await this.setting.onProgress(this.journal.copy());
  }
}

/** Needs a session that has the ports' followers. Throws the signal's reason if it is stopped. */
export async function* burnIn(setting: BurnInSetting): Study<BurnInResult> {
  const { timeNs, soFar, signal } = setting;
  const journal = new Journal(timeNs, soFar);
  const { record } = journal;
  if (!record.isOver) {
    const words = `The burn-in was resumed after ${formatSpan(record.elapsedNs)} of its time. Nothing was loaded or watched while it had no leader.`;
    if (soFar) journal.note('paused', undefined, words);
    yield* new Load(setting, journal).run();
    record.isOver = !signal.aborted;
    await setting.onProgress(journal.copy());
    signal.throwIfAborted();
  }
  const places = setting.ports.map(({ member }) => journal.placeOf(member));
  return { record, findings: judgeBurnIn(record, setting, places) };
}
