// The page's way to main. Whatever main refuses is thrown here as a ProblemError.
import type { ArgsOf, CallName, DownloadName, EventName, PayloadOf, ResultOf } from '../../src-shared/api/api.ts';
import type { PickedFile } from '../../src-shared/api/define.ts';
import type { AppEvent, Envelope, FileChoice, Platform } from '../../src-shared/api/platform.ts';
import { ProblemError } from '../../src-shared/model/problem.ts';
import { webPlatform } from './web-platform.ts';

const platform = (window as { verbslab?: Platform }).verbslab ?? webPlatform();

// The window's bridge copies an event for each listener, so it has only this one.
const listeners = new Set<(event: AppEvent) => void>();
platform.onEvent((event) => {
  for (const listener of listeners) listener(event);
});

export type ArgList<Name> = undefined extends ArgsOf<Name> ? [args?: ArgsOf<Name>] : [args: ArgsOf<Name>];

async function opened<Value>(answer: Promise<Envelope<Value>>): Promise<Value> {
  const envelope = await answer;
  if (!envelope.ok) throw new ProblemError(...envelope.problems);
  return envelope.value;
}

export function call<Name extends CallName>(name: Name, ...[args]: ArgList<Name>): Promise<ResultOf<Name>> {
  return opened(platform.call(name, args)) as Promise<ResultOf<Name>>;
}

/** Returns its own unsubscribe. */
export function subscribe<Name extends EventName>(
  name: Name,
  listener: (payload: PayloadOf<Name>) => void,
): () => void {
  const filtered = (event: AppEvent): void => {
    if (event.name === name) listener(event.payload as PayloadOf<Name>);
  };
  listeners.add(filtered);
  return () => listeners.delete(filtered);
}

/** Asks the user for a file, to be passed to a call that takes a `pickedFile`. Null if they cancel. */
export function pickFile(choice: FileChoice): Promise<PickedFile | null> {
  return opened(platform.pickFile(choice));
}

/** Saves what main writes: through a dialog in the window, as a download in a browser. False if the user cancels. */
export function download<Name extends DownloadName>(name: Name, ...[args]: ArgList<Name>): Promise<boolean> {
  return opened(platform.download(name, args));
}
