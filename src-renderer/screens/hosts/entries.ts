// What was typed into the table and is not saved yet. It is kept here, because rows out of sight are not drawn.
import { messageOf } from '../../../src-shared/model/problem.ts';
import { call } from '../../platform/api.ts';
import { keptStore } from '../../state/kept.ts';
import type { Setting } from './settings.ts';
import { changeTicks } from './ticks.ts';

export interface Cell {
  list: string;
  host: string;
  setting: Setting;
}

export interface Entry extends Cell {
  text: string;
  /** Why it was refused. */
  error?: string;
}

export const useEntries = keptStore<{ entries: Entry[] }>('host-entries', { entries: [] });

export function entryAt(entries: readonly Entry[], { list, host, setting }: Cell): Entry | undefined {
  return entries.find((entry) => entry.list === list && entry.host === host && entry.setting === setting);
}

function update(change: (entries: Entry[]) => Entry[]): void {
  useEntries.setState(({ entries }) => ({ entries: change(entries) }));
}

export function discard(isGone: (entry: Entry) => boolean): void {
  update((entries) => entries.filter((entry) => !isGone(entry)));
}

export function type(cell: Cell, text: string): void {
  update((entries) => [...entries.filter((entry) => entry !== entryAt(entries, cell)), { ...cell, text }]);
}

/** Entries follow a host or a list that gets another name. */
export function move(isMoved: (entry: Entry) => boolean, to: Partial<Cell>): void {
  update((entries) => entries.map((entry) => (isMoved(entry) ? { ...entry, ...to } : entry)));
}

const saving = new WeakSet<Entry>();
/** The names that hosts will have, once main has answered. */
const renamings = new Map<string, Promise<string>>();

/** Never rejects: an entry that could not be saved stays, with the reason. */
export async function save(cell: Cell): Promise<void> {
  const row = JSON.stringify([cell.list, cell.host]);
  const renaming = renamings.get(row);
  // Main may no longer know the host by this name.
  if (renaming) return save({ ...cell, host: await renaming });
  const entry = entryAt(useEntries.getState().entries, cell);
  if (!entry || saving.has(entry)) return;
  saving.add(entry);
  const sent = send(entry).finally(() => entry.setting === 'name' && renamings.delete(row));
  if (entry.setting === 'name') renamings.set(row, sent);
  await sent;
}

/** Resolves to the host's name afterwards. */
async function send(entry: Entry): Promise<string> {
  const { list, host, setting, text } = entry;
  const error = await call('hosts.set', { name: list, hosts: [host], settings: { [setting]: text } }).then(
    (refused) => refused[setting],
    messageOf,
  );
  update((entries) => entries.flatMap((one) => (one !== entry ? one : error === undefined ? [] : { ...one, error })));
  if (setting !== 'name' || error !== undefined) return host;
  move((one) => one.list === list && one.host === host, { host: text.trim() });
  changeTicks(list, (hosts) => hosts.map((name) => (name === host ? text.trim() : name)));
  return text.trim();
}

// A reload leaves a cell as surely as a click elsewhere does.
for (const entry of useEntries.getState().entries) if (entry.error === undefined) void save(entry);
