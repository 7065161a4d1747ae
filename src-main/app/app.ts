// The API, implemented once. A shell carries its calls and events, and does nothing else.

import { Readable } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import type { z } from 'zod';
import { type Area, api, type EventName, type PayloadOf } from '../../src-shared/api/api.ts';
import type { CallSpec, DownloadSpec, EventSpec, PickedFile } from '../../src-shared/api/define.ts';
import { type AppEvent, MAX_PICKED_BYTES } from '../../src-shared/api/platform.ts';
import { inputError } from '../../src-shared/model/problem.ts';
import { tooLarge } from '../storage/user-file.ts';
import { acceptService } from './accept/accept-service.ts';
import { appService } from './app-service.ts';
import { campaignsService } from './campaigns/campaigns-service.ts';
import { QueueRunner } from './campaigns/queue-runner.ts';
import type { AppContext, Download, Service } from './context.ts';
import { experimentsService } from './experiments/experiments-service.ts';
import { fabricService } from './fabric-service.ts';
import { hostsService } from './hosts/hosts-service.ts';
import { OpenedRecords } from './opened-records.ts';
import { Recent } from './recent.ts';
import { recordsService } from './records-service.ts';
import { analysisService } from './runs/analysis-service.ts';
import { probesService } from './runs/probes-service.ts';
import { runsService } from './runs/runs-service.ts';
import { searchService } from './search-service.ts';
import type { Shared } from './shared.ts';
import { sizesService } from './sizes-service.ts';
import { StudyRunner } from './study-runner.ts';
import { JobThread } from './worker/job-thread.ts';

const QUIT_DEADLINE_MS = 30_000;

function servicesFor(context: AppContext): { [A in Area]: Service<A> } {
  const shared: Shared = {
    // Each has a thread, so that a long report does not hold up the editor.
    records: new OpenedRecords(new JobThread(context)),
    studies: new StudyRunner(context),
    queue: new QueueRunner(context),
    reader: new JobThread(context),
  };
  return {
    accept: acceptService(context, shared),
    analysis: analysisService(shared),
    app: appService(context),
    campaigns: campaignsService(context, shared),
    experiments: experimentsService(context, shared.reader),
    sizes: sizesService(shared),
    search: searchService(shared),
    fabric: fabricService(shared),
    hosts: hostsService(context),
    probes: probesService(context, shared),
    records: recordsService(context, shared),
    runs: runsService(context, shared),
  };
}

export function checked<Schema extends z.ZodType>(schema: Schema, value: unknown, what: string): z.output<Schema> {
  const { success, data, error } = schema.safeParse(value);
  if (success) return data;
  const issues = error.issues.map(({ path, message }) => (path.length > 0 ? `${path.join('.')}: ${message}` : message));
  throw inputError(`${what} was given bad arguments. ${issues.slice(0, 5).join('; ')}.`);
}

function membersOf<Member>(areas: Record<string, Record<string, Member>>): Map<unknown, Member> {
  return new Map(
    Object.entries(areas).flatMap(([area, members]) =>
      Object.entries(members).map(([name, member]) => [`${area}.${name}`, member] as const),
    ),
  );
}

export class App implements AppContext {
  readonly #listeners = new Set<(event: AppEvent) => void>();
  readonly #picked = new Recent<Uint8Array>(4);
  readonly #working = new Map<Promise<unknown>, string>();
  readonly #cleanUps: (() => void | Promise<void>)[] = [];
  readonly #quitting = new AbortController();
  readonly #specs = membersOf<CallSpec | DownloadSpec | EventSpec>(api);
  readonly #handlers = membersOf<(args: never) => unknown>(servicesFor(this));

  call(name: unknown, args: unknown): Promise<unknown> {
    return this.#invoke('call', name, args);
  }

  async download(name: unknown, args: unknown): Promise<{ fileName: string; open(): Readable }> {
    const { fileName, content } = (await this.#invoke('download', name, args)) as Download;
    return {
      fileName: fileName.replaceAll(/[\p{Cc}\p{Cs}/\\:*?"<>|]/gu, '_'),
      open: () => Readable.from(content instanceof Uint8Array ? [content] : content, { objectMode: false }),
    };
  }

  async #invoke(kind: 'call' | 'download', name: unknown, args: unknown): Promise<unknown> {
    const spec = this.#specs.get(name);
    const handler = this.#handlers.get(name);
    if (spec?.kind !== kind || !handler) {
      throw inputError(`There is no ${kind} named ${JSON.stringify(name)}.`, 'Reload the page.');
    }
    return handler(checked(spec.args, args, String(name)) as never);
  }

  onEvent(listener: (event: AppEvent) => void): () => void {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }

  emit<Name extends EventName>(name: Name, payload: PayloadOf<Name>): void {
    for (const listener of this.#listeners) listener({ name, payload });
  }

  async pick(name: string, content: AsyncIterable<Uint8Array>): Promise<PickedFile> {
    const chunks: Uint8Array[] = [];
    let sizeBytes = 0;
    for await (const chunk of content) {
      sizeBytes += chunk.length;
      if (sizeBytes > MAX_PICKED_BYTES) throw tooLarge(name, MAX_PICKED_BYTES);
      chunks.push(chunk);
    }
    return { id: this.#picked.add(Buffer.concat(chunks)), name };
  }

  readPicked({ id, name }: PickedFile): Uint8Array {
    const bytes = this.#picked.get(id);
    if (!bytes) throw inputError(`${name} is no longer open.`, 'Choose it again.');
    return bytes;
  }

  async during<Result>(activity: string, work: (quitting: AbortSignal) => Promise<Result>): Promise<Result> {
    const working = work(this.#quitting.signal);
    this.#working.set(working, activity);
    this.emit('app.activitiesChanged', this.activities());
    try {
      return await working;
    } finally {
      this.#working.delete(working);
      this.emit('app.activitiesChanged', this.activities());
    }
  }

  activities(): string[] {
    return [...this.#working.values()];
  }

  onQuit(cleanUp: () => void | Promise<void>): void {
    this.#cleanUps.push(cleanUp);
  }

  /** Stops whatever is under way, and gives it time to keep what it has measured. */
  async quit(): Promise<void> {
    this.#quitting.abort();
    const done = Promise.allSettled([...this.#working.keys(), ...this.#cleanUps.map(async (cleanUp) => cleanUp())]);
    await Promise.race([done, sleep(QUIT_DEADLINE_MS, undefined, { ref: false })]);
  }
}
