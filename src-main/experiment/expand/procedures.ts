// The commands, files and environment of a campaign file, checked.

import { durationToNs, NS_PER_SECOND } from '../../../src-shared/common/duration.ts';
import {
  type HostCall,
  type HostSupply,
  type LocalCall,
  type Procedure,
  type Stage,
  stageNames,
} from '../../../src-shared/model/campaigns/plan.ts';
import type { Configuration, HostSource, LocalCommand } from '../../../src-shared/wire/generated/messages.ts';
import { checkDuration } from '../checks/load.ts';
import type { Place } from '../checks/place.ts';
import { quoted } from '../syntax/wording.ts';

const DEFAULT_TIME_LIMIT_NS = 60 * NS_PER_SECOND;

function callOf(place: Place, { args: [program = '', ...rest], timeLimit }: LocalCommand): LocalCall {
  if (program === '') place.error('This command needs args: the program, then each argument in quotes of its own.');
  else if (rest.length === 0 && /^[^\s/\\]+\s/.test(program)) {
    place
      .at('args')
      .error(`No shell splits ${quoted(program)}. Give each word quotes of its own, or use ["sh", "-c", "..."].`);
  }
  if ([program, ...rest].some((word) => word.includes('\0')))
    place.at('args').error('A command cannot hold a NUL character.');
  if ([program, ...rest].some((word) => word.includes('\u00a0')))
    place.at('args').warn('This command holds a no-break space, as pasted text often does. It does not part words.');
  if (checkDuration(place.at('time_limit'), timeLimit) && timeLimit && durationToNs(timeLimit) === 0) {
    place.at('time_limit').error('time_limit must be above 0.');
  }
  return { args: [program, ...rest], timeLimitNs: durationToNs(timeLimit) || DEFAULT_TIME_LIMIT_NS };
}

function callsOf(place: Place, configuration: Configuration, stage: Stage): HostCall[] {
  return configuration[stage].map((command, index) => {
    const at = place.at(stageNames[stage], index);
    checkDuration(at.at('delay'), command.delay);
    for (const [which, host] of command.onHosts.entries()) at.at('on_hosts', which).within(host, 0);
    return {
      ...callOf(at, command),
      sudo: command.sudo,
      onHosts: command.onHosts,
      delayNs: durationToNs(command.delay),
    };
  });
}

export const baseNameOf = (path: string): string => path.split(/[\\/]/).at(-1) ?? '';

function checkFiles(place: Place, { send, fetch }: Procedure): void {
  const partsOf = (path: string) => path.split('/').filter((part) => part !== '.');
  const namesFile = (path: string) => !['', '.', '..'].includes(baseNameOf(path)) && !/\p{Cc}/u.test(path);
  const sent = new Map<string, boolean>();
  for (const [index, { to, from, private: isPrivate }] of send.entries()) {
    const at = place.at('send', index);
    if (from === '') at.error('This needs from, the file to send.');
    else if (!namesFile(to) || /^[/~]/.test(to) || partsOf(to).includes('..')) {
      at.at('to').error(
        `${quoted(to)} must name a file within the commands' working folder. A command can copy it on from there.`,
      );
    } else if (sent.has(partsOf(to).join('/'))) at.error(`An earlier file is sent to ${quoted(to)}.`);
    sent.set(partsOf(to).join('/'), isPrivate);
  }
  for (const [index, path] of fetch.entries()) {
    const at = place.at('fetch', index);
    if (!namesFile(path)) at.error(`${quoted(path)} does not name a file.`);
    else if (sent.get(partsOf(path).join('/')))
      at.error(`${quoted(path)} is private, so it cannot be kept with the results.`);
    else if (fetch.findIndex((other) => baseNameOf(other) === baseNameOf(path)) < index) {
      at.error(`An earlier file is also named ${quoted(baseNameOf(path))}, and they are kept in one folder.`);
    }
  }
}

export function procedureOf(place: Place, configuration: Configuration): Procedure {
  const { name, env, fetch } = configuration;
  for (const [key, value] of Object.entries(env)) {
    if (!/^[A-Za-z_]\w*$/.test(key)) place.at('env', key).error(`${quoted(key)} cannot name an environment variable.`);
    if (value.includes('\0')) place.at('env', key).error('An environment variable cannot hold a NUL character.');
  }
  const procedure = {
    name,
    env,
    send: configuration.send.map((file) => ({ ...file, to: file.to || baseNameOf(file.from) })),
    fetch,
    setUp: callsOf(place, configuration, 'setUp'),
    before: callsOf(place, configuration, 'before'),
    timedCommand: callsOf(place, configuration, 'timedCommand'),
    after: callsOf(place, configuration, 'after'),
    tearDown: callsOf(place, configuration, 'tearDown'),
  };
  checkFiles(place, procedure);
  return procedure;
}

/** Its folder is the file's own, for the caller to fill in. */
export function hostSupplyOf(place: Place, { acquire, release }: HostSource): HostSupply | null {
  if (acquire && release) {
    return {
      acquire: callOf(place.at('acquire'), acquire),
      release: callOf(place.at('release'), release),
      folder: '.',
    };
  }
  place.error('hosts needs both acquire and release. With nothing to release, use release { args: "true" }.');
  return null;
}
