// Hosts that one command gives and another takes back.
import { existsSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import * as z from 'zod';
import { NS_PER_MS } from '../../../src-shared/common/duration.ts';
import type { HostSupply, LocalCall } from '../../../src-shared/model/campaigns/plan.ts';
import type { StoredCampaign } from '../../../src-shared/model/campaigns/record.ts';
import { formats } from '../../../src-shared/model/formats.ts';
import type { HostEntry } from '../../../src-shared/model/hosts/host-list.ts';
import { messageOf, ProblemError, problemsOf } from '../../../src-shared/model/problem.ts';
import { describeExit } from '../../hosts/launching.ts';
import { readHostList } from '../../hosts/lists/read-host-list.ts';
import { complaintOf } from '../../hosts/remote/connected-host.ts';
import { type LocalOptions, runLocally } from '../../session/local-command.ts';
import { readJson, writeJson } from '../../storage/stored-json.ts';

/** There from before acquire starts until release has succeeded, so that a crash leaves no hosts held for good. */
export const HELD_FILE = 'held-hosts.json';
const LONGEST_LIST = 2 ** 20;

export class Supplier {
  private readonly heldPath: string;
  /** Release does not depend on the disk, which may be full by then. */
  private printed: string | undefined;

  constructor(
    private readonly campaign: StoredCampaign,
    private readonly supply: HostSupply,
    private readonly log: (text: string) => void,
  ) {
    this.heldPath = join(campaign.folder, HELD_FILE);
  }

  async acquire(signal: AbortSignal): Promise<HostEntry[]> {
    await writeJson(this.heldPath, formats.heldHosts, { printed: '' });
    this.printed = '';
    const onOutput = (text: string) => (this.printed = (this.printed + text).slice(0, LONGEST_LIST));
    try {
      this.printed = await this.call('acquire', { signal, onOutput });
    } finally {
      await writeJson(this.heldPath, formats.heldHosts, { printed: this.printed });
    }
    try {
      return (await readHostList(this.printed)).hosts;
    } catch (error) {
      throw new ProblemError({
        kind: 'command',
        code: 'bad-supplied-hosts',
        message: `What acquire printed is no host list: ${messageOf(error)}`,
      });
    }
  }

  /** What a process that died had acquired. Undefined if that is not known. */
  async heldHosts(): Promise<HostEntry[] | undefined> {
    const text = await this.heldText();
    return text ? (await readHostList(text)).hosts : undefined;
  }

  /** Does nothing unless hosts are held, by this process or by one that died. */
  async release(): Promise<void> {
    const input = await this.heldText();
    if (input === undefined) return;
    await this.call('release', { input });
    this.printed = undefined;
    await rm(this.heldPath, { force: true });
  }

  private async heldText(): Promise<string | undefined> {
    return (
      this.printed ?? (await readJson(this.heldPath, formats.heldHosts, z.object({ printed: z.string() })))?.printed
    );
  }

  private async call(name: 'acquire' | 'release', options: Omit<LocalOptions, 'timeoutMs'>): Promise<string> {
    const { args, timeLimitNs }: LocalCall = this.supply[name];
    const { folder, record } = this.campaign;
    const remedy = name === 'release' ? 'The hosts may still be held.' : undefined;
    const program = args[0].startsWith('files/') ? join(folder, args[0]) : args[0];
    const outcome = await runLocally([program, ...args.slice(1)], {
      ...options,
      timeoutMs: timeLimitNs / NS_PER_MS,
      cwd: existsSync(this.supply.folder) ? this.supply.folder : folder,
      env: { VERBSLAB_CAMPAIGN: record.id },
    }).catch((error: unknown) => {
      const [{ kind, code, message }] = problemsOf(error);
      throw kind === 'interrupted' ? error : new ProblemError({ kind, code, message: `${name}: ${message}`, remedy });
    });
    this.log(`${name} ${describeExit(outcome)}\n${outcome.stdout}${outcome.stderr}`);
    if (outcome.status === 0) return outcome.stdout;
    throw new ProblemError({
      kind: 'command',
      code: 'command-failed',
      message: `${name} failed: ${complaintOf(outcome)}`,
      remedy,
    });
  }
}
