import { type Command, InvalidArgumentError, Option } from 'commander';
import { counted, formatSpan } from '../../../../src-shared/common/units.ts';
import { type Lane, lanes, type QueueListing } from '../../../../src-shared/model/campaigns/queue.ts';
import { describeProblem, inputError } from '../../../../src-shared/model/problem.ts';
import { standingOfCampaign } from '../../../../src-shared/presentation/standing.ts';
import {
  addToQueue,
  cancelInQueue,
  listQueue,
  pauseQueue,
  reorderInQueue,
  resumeQueue,
} from '../../../automation/queue.ts';
import { runQueue } from '../../../automation/run-queue.ts';
import { overviewOfExpansion } from '../../../experiment/expand/expansion.ts';
import { conclude, conclusionJson } from '../conclude.ts';
import { ExitStatus, exitStatusOf } from '../exit-status.ts';
import { interruptSignal } from '../interrupt.ts';
import { addCampaignOptions, type CampaignFlags, loadWithFlags, requestFrom } from '../options/campaign-options.ts';
import { orExample } from '../options/example-path.ts';
import { terminalPrompter } from '../terminal-prompter.ts';
import { unblockTerminal } from '../unblocked-terminal.ts';
import { jsonOf } from '../views/campaign-view.ts';
import type { ProgressView } from '../views/progress-view.ts';
import { progressView } from '../views/progress-view.ts';
import { type Cell, paintFor, printableJson, say, statusStyles, table } from '../views/terminal-text.ts';

const ID_HELP = "a campaign's id, or its start";

async function add(file: string, options: CampaignFlags & { priority?: boolean }): Promise<void> {
  const loaded = await loadWithFlags(file, options, true);
  const lane = options.priority ? 'priority' : 'normal';
  const campaign = await addToQueue(loaded, { ...(await requestFrom(options)), lane });
  const { name, pointCount, plannedNs, untilConclusive } = overviewOfExpansion(loaded.expansion);
  process.stdout.write(options.json ? printableJson(jsonOf(campaign)) : `${campaign.record.id}\n`);
  const hint = (await listQueue()).running ? '' : ' `verbslab queue run` runs it.';
  say(
    `Added ${name} to the ${lane} lane: ${counted(pointCount, 'point')}, ${formatSpan(plannedNs)}${untilConclusive ? ' at least' : ''}.${hint}`,
  );
}

function rowOf({ id, lane, paused, campaign, problem }: QueueListing['entries'][number]): Cell[] {
  if (!campaign) return [id, lane, { text: 'unreadable', style: 'red' }, null, null, null, null, problem];
  const { state, name, target, passedCount, failedCount, pointCount, remainingNs, cause } = campaign;
  const standing = standingOfCampaign(campaign);
  const text = !paused ? standing.text.toLowerCase() : state === 'running' ? 'pausing' : 'paused';
  const done = `${passedCount + failedCount} of ${pointCount}${failedCount > 0 ? ` (${failedCount} failed)` : ''}`;
  return [
    id,
    lane,
    { text, style: paused ? 'yellow' : statusStyles[standing.status] },
    name,
    target,
    done,
    formatSpan(remainingNs),
    cause,
  ];
}

async function list({ json }: { json?: boolean }): Promise<void> {
  const listing = await listQueue();
  const { entries, paused, running } = listing;
  if (json) return void process.stdout.write(printableJson(listing));
  const columns = ['Campaign', 'lane', 'state', 'name', 'target', 'points done', 'time left', 'problem'].map(
    (title) => ({ title }),
  );
  const lines =
    entries.length > 0 ? table(columns, entries.map(rowOf), paintFor(process.stdout)) : ['The queue is empty.'];
  if (paused) lines.push('The queue is paused. `verbslab queue resume` lets it go on.');
  else if (entries.length > 0 && !running) lines.push('Nothing is running the queue. `verbslab queue run` does.');
  process.stdout.write(`${lines.join('\n')}\n`);
}

async function run({ json }: { json?: boolean }): Promise<void> {
  const signal = interruptSignal();
  const statuses: number[] = [];
  const campaigns = new Map<string, object>();
  let progress: ProgressView | undefined;
  const restoreTerminal = unblockTerminal();
  await runQueue({
    signal,
    prompter: terminalPrompter((lines) => progress?.keep(lines)),
    onCampaignStarted(campaign) {
      say(`Running ${campaign.record.name} (${campaign.record.id})`);
      progress = progressView();
    },
    onEvent: (event) => progress?.onEvent(event),
    async onCampaignEnded(ended) {
      progress?.close();
      const { id, name, state } = ended.record.campaign.record;
      campaigns.set(id, await conclusionJson(ended));
      if (state === 'waiting') return say(`${name} makes way, and keeps its place.`);
      if (json) for (const problem of ended.problems) say(describeProblem(problem));
      statuses.push(json ? exitStatusOf(ended) : await conclude(ended, {}));
    },
    onTrouble(id, problems) {
      progress?.close();
      say(`${id} cannot run, and is paused: ${problems.map(describeProblem).join('\n')}`);
      statuses.push(ExitStatus.failed);
    },
  }).finally(restoreTerminal);
  const { paused, entries } = await listQueue();
  if (json) process.stdout.write(printableJson({ campaigns: [...campaigns.values()] }));
  if (entries.length === 0) say('The queue is empty.');
  else if (!signal.aborted)
    say(`${paused ? 'The queue' : 'All that is left'} is paused. \`verbslab queue list\` shows it.`);
  // A failure outweighs a missed threshold.
  process.exitCode = signal.aborted
    ? ExitStatus.interrupted
    : (statuses.filter(Boolean).sort((a, b) => a - b)[0] ?? ExitStatus.passed);
}

function position(text: string): number {
  if (/^[1-9]\d{0,8}$/.test(text)) return Number(text);
  throw new InvalidArgumentError('Give a whole number from 1.');
}

async function reorder(id: string, place: number | undefined, { lane }: { lane?: Lane }): Promise<void> {
  if (place === undefined && !lane) throw inputError('Say where it goes.', 'Give a position, or --lane.');
  await reorderInQueue(id, { lane, position: place });
  await list({});
}

async function cancel(id: string): Promise<void> {
  const cancelled = await cancelInQueue(id, {
    signal: interruptSignal(),
    prompter: terminalPrompter(),
    onEvent: (news) => news.type === 'run' && news.event.type === 'warning' && say(describeProblem(news.event.warning)),
  });
  say(`Cancelled ${cancelled}.`);
}

export function addQueueCommands(program: Command): void {
  const queue = program.command('queue').description('keep campaigns in a queue on disk, and run them in turn');
  queue
    .command('list', { isDefault: true })
    .description('show the queue, in the order of running')
    .option('--json', 'print it as JSON')
    .action(list);
  const adding = queue
    .command('add')
    .description('add a campaign, with copies of its files, and print its id')
    .argument('<file>', 'a sweep file, a campaign file or one config', orExample)
    .option('--priority', 'go ahead of the normal lane, as soon as the running point ends');
  addCampaignOptions(adding).action(add);
  queue
    .command('run')
    .description('run the queue until it is empty or paused, from the first unfinished point')
    .option('--json', "print the campaigns' records as JSON")
    .action(run);
  queue
    .command('reorder')
    .description('move a campaign within its lane, or to the other')
    .argument('<id>', ID_HELP)
    .argument('[position]', 'its place in the lane, from 1 (default: the end)', position)
    .addOption(new Option('--lane <lane>', 'the lane to move it to').choices(lanes))
    .action(reorder);
  queue
    .command('pause')
    .description('pause a campaign or the whole queue, once the running point ends')
    .argument('[id]', ID_HELP)
    .action((id?: string) => pauseQueue(id).then(() => list({})));
  queue
    .command('resume')
    .description('undo a pause, or queue the unfinished points of any campaign')
    .argument('[id]', `${ID_HELP}, or "last"`)
    .action((id?: string) => resumeQueue(id).then(() => list({})));
  queue
    .command('cancel')
    .description('take a campaign out of the queue, stopping it if it runs; finished points are kept')
    .argument('<id>', ID_HELP)
    .action(cancel);
}
