import pLimit from 'p-limit';
import { quotedName } from '../../../src-shared/common/many-hosts.ts';
import type { HostEntry } from '../../../src-shared/model/hosts/host-list.ts';
import { inputError } from '../../../src-shared/model/problem.ts';
import { placed } from '../../hosts/field-values.ts';
import { checkHosts } from '../../hosts/lists/check-hosts.ts';
import { hostFileText } from '../../hosts/lists/read-host-list.ts';
import { isSavedList, loadHostList, removeHostList, savedHostLists, saveHostList } from '../../hosts/lists/store.ts';
import { fileLimits, tooLarge } from '../../storage/user-file.ts';
import type { AppContext, Service } from '../context.ts';
import { keepDeployment, readDeployment } from './deployment-settings.ts';
import { chosenAmong, type Removal, readGroups, readNewHosts, withPutBack, withSettings } from './host-list-editing.ts';
import { HostVisits } from './host-visits.ts';
import { prompterOf } from './page-prompter.ts';

const PREVIEWED_HOSTS = 1000;

const hostsOf = async (name: string): Promise<HostEntry[]> => (await loadHostList(name)).hosts;

function saveNew(name: string, hosts: HostEntry[]): Promise<void> {
  if (isSavedList(name)) throw inputError(`There is already a host list ${quotedName(name)}.`);
  return saveHostList({ name, hosts });
}

export function hostsService(context: AppContext): Service<'hosts'> {
  const prompter = prompterOf(context);
  const visits = new HostVisits(context);
  /** Of each list, the oldest first. */
  const removals = new Map<string, Removal[]>();
  const turn = pLimit(1);
  context.onQuit(() => turn(async () => {}));

  /** Changes are made one at a time, each to what is on the disk, so that none undoes another. */
  const inTurn = <Result>(change: () => Promise<Result>): Promise<Result> =>
    turn(change).finally(() => context.emit('hosts.listsChanged', null));

  async function replace(name: string, edited: HostEntry[]): Promise<void> {
    const hosts = checkHosts(edited);
    await saveHostList({ name, hosts });
    visits.markStale(name);
    context.emit('hosts.listChanged', { name, hosts });
  }

  const edit = (name: string, change: (hosts: HostEntry[]) => HostEntry[] | Promise<HostEntry[]>): Promise<void> =>
    inTurn(async () => replace(name, await change(await hostsOf(name))));

  return {
    lists: savedHostLists,
    list: ({ name }) => hostsOf(name),
    async readFile(file) {
      const bytes = context.readPicked(file);
      if (bytes.length > fileLimits.textBytes) throw tooLarge(file.name, fileLimits.textBytes);
      const { text, notes } = await hostFileText(bytes).catch((error: unknown) => {
        throw placed(file.name, error);
      });
      return [...notes.map((note) => `# ${note}`), text].join('\n');
    },
    async preview({ source, into, groupsOnly }) {
      const present = into === undefined ? [] : await hostsOf(into);
      const { hosts, ...reading } = groupsOnly
        ? (await readGroups(source, present)).reading
        : await readNewHosts(source, present);
      return { ...reading, hosts: hosts.slice(0, PREVIEWED_HOSTS), hostCount: hosts.length };
    },
    create: ({ name, source }) => inTurn(async () => saveNew(name, (await readNewHosts(source, [])).hosts)),
    add: ({ name, source }) => edit(name, async (hosts) => [...hosts, ...(await readNewHosts(source, hosts)).hosts]),
    setGroups: ({ name, source }) => edit(name, async (hosts) => (await readGroups(source, hosts)).list),
    set: ({ name, hosts: names, settings }) =>
      inTurn(async () => {
        const { hosts, refused } = withSettings(await hostsOf(name), names, settings);
        if (Object.keys(refused).length === 0) await replace(name, hosts);
        return refused;
      }),
    drop: ({ name, hosts: names }) =>
      inTurn(async () => {
        const hosts = await hostsOf(name);
        const isChosen = chosenAmong(hosts, names);
        await replace(
          name,
          hosts.filter((host) => !isChosen(host)),
        );
        const removal = hosts.flatMap((host, index) => (isChosen(host) ? { index, host } : []));
        removals.set(name, [...(removals.get(name) ?? []), removal]);
      }),
    takenOut: ({ name }) =>
      removals
        .get(name)
        ?.at(-1)
        ?.map(({ host }) => host.name) ?? [],
    putBack: ({ name }) =>
      inTurn(async () => {
        await replace(name, withPutBack(await hostsOf(name), removals.get(name)?.at(-1) ?? []));
        removals.get(name)?.pop();
      }),
    moveToTop: ({ name, hosts: names }) =>
      edit(name, (hosts) => {
        const isChosen = chosenAmong(hosts, names);
        return hosts.toSorted((a, b) => Number(isChosen(b)) - Number(isChosen(a)));
      }),
    rename: ({ name, to }) =>
      inTurn(async () => {
        await saveNew(to, await hostsOf(name));
        await removeHostList(name);
        await visits.forget(name);
        removals.set(to, removals.get(name) ?? []).delete(name);
      }),
    duplicate: ({ name, to }) => inTurn(async () => saveNew(to, await hostsOf(name))),
    remove: ({ name }) =>
      inTurn(async () => {
        await removeHostList(name);
        await visits.forget(name);
        removals.delete(name);
      }),

    deployment: readDeployment,
    setDeployment: (settings) => turn(() => keepDeployment(settings)),

    // In turn too, so that an entry made just before the click is part of the list.
    check: (target) => turn(() => visits.check(target)),
    clean: ({ name }) => turn(() => visits.clean(name)),
    stopVisit: ({ list }) => visits.stop(list),
    visit: ({ list, host }) => visits.describe(list, host),

    questions: () => prompter.questions(),
    notices: () => [...prompter.notices],
    answer: ({ id, answer }) => prompter.answer(id, answer),
  };
}
