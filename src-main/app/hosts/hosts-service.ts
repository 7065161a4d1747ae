import pLimit from 'p-limit';
import { quotedName } from '../../../src-shared/common/many-hosts.ts';
import type { HostEntry } from '../../../src-shared/model/hosts/host-list.ts';
import { inputError } from '../../../src-shared/model/problem.ts';
import { checkHosts } from '../../hosts/lists/check-hosts.ts';
import { isSavedList, loadHostList, removeHostList, savedHostLists, saveHostList } from '../../hosts/lists/store.ts';
import { decodeText } from '../../storage/decode-text.ts';
import { fileLimits, tooLarge } from '../../storage/user-file.ts';
import type { AppContext, Service } from '../context.ts';
import { keepDeployment, readDeployment } from './deployment-settings.ts';
import { chosenAmong, readNewHosts, withSettings } from './host-list-editing.ts';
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

  const edit = (name: string, change: (hosts: HostEntry[]) => HostEntry[]): Promise<void> =>
    inTurn(async () => replace(name, change(await hostsOf(name))));

  return {
    lists: savedHostLists,
    list: ({ name }) => hostsOf(name),
    readFile(file) {
      const bytes = context.readPicked(file);
      if (bytes.length > fileLimits.textBytes) throw tooLarge(file.name, fileLimits.textBytes);
      const text = decodeText(bytes);
      if (text.includes('\0')) throw inputError(`${file.name} is not text.`, 'Save a spreadsheet as CSV first.');
      return text;
    },
    async preview({ source, into }) {
      const { hosts, ...reading } = readNewHosts(source, into === undefined ? [] : await hostsOf(into));
      return { ...reading, hosts: hosts.slice(0, PREVIEWED_HOSTS), hostCount: hosts.length };
    },
    create: ({ name, source }) => inTurn(() => saveNew(name, readNewHosts(source, []).hosts)),
    add: ({ name, source }) => edit(name, (hosts) => [...hosts, ...readNewHosts(source, hosts).hosts]),
    set: ({ name, hosts: names, settings }) =>
      inTurn(async () => {
        const { hosts, refused } = withSettings(await hostsOf(name), names, settings);
        if (Object.keys(refused).length === 0) await replace(name, hosts);
        return refused;
      }),
    drop: ({ name, hosts: names }) =>
      edit(name, (hosts) => {
        const isChosen = chosenAmong(hosts, names);
        return hosts.filter((host) => !isChosen(host));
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
      }),
    remove: ({ name }) =>
      inTurn(async () => {
        await removeHostList(name);
        await visits.forget(name);
      }),

    deployment: readDeployment,
    setDeployment: (settings) => turn(() => keepDeployment(settings)),

    // In turn too, so that an entry made just before the click is part of the list.
    check: (target) => turn(() => visits.check(target)),
    clean: ({ name }) => turn(() => visits.clean(name)),
    stopVisit: ({ list }) => visits.stop(list),
    visit: ({ list, host }) => visits.describe(list, host),

    questions: () => prompter.questions(),
    answer: ({ id, answer }) => prompter.answer(id, answer),
  };
}
