// Messages are written for the command line, and stored with the results. The page names its own controls instead.
// Only whole phrases are matched, since a message may quote a command of the user's that has the same flags.
import { hostFields } from '../../src-shared/model/hosts/host-list.ts';

const PHRASES: [string | RegExp, string][] = [
  ...Object.values(hostFields).map(({ key, title }): [string, string] => [
    `--${key} has no effect`,
    `The host's ${title} has no effect`,
  ]),
  [/([Tt]o test without RDMA), use --device tcp/g, '$1, set Device to tcp'],
  ['Use --device tcp on every host', 'Set Device to tcp on every host'],
  [/(ports|fabric|name it) with --device/g, '$1 under Device'],
  ['Leave out --gid-index', "Clear the hosts' GID index"],
  ['leave out --gid-index', "clear the hosts' GID index"],
  ['Lower --mtu', "Lower the hosts' MTU"],
  ['run with a smaller --mtu', 'give the hosts a smaller MTU on the Hosts screen'],
  [/run with --mtu (\d+)/g, "set the hosts' MTU to $1 on the Hosts screen"],
  ['--traffic-class or the host list', "the hosts' Traffic class"],
  ['--remote-dir names another place', 'Deployment, on the Hosts screen, names another folder'],
  ['another place with --remote-dir', 'another folder under Deployment on the Hosts screen'],
  ['build of it with --node-runtime', 'build of it under Deployment on the Hosts screen'],
  ['known_hosts, or use --accept-new-host-keys', 'known_hosts'],
  [/--time (replaces it|would replace)/g, 'Measured time $1'],
  ['the history, or where --out says', 'the history'],
  ['Add --local, or --hosts HOSTS', 'Choose some under Hosts'],
  ['Name one with --baseline', 'Name one in the file, as baseline'],
  [' (--campaigns prunes whole campaigns)', ''],
  ['Run `verbslab doctor` to see why', 'Check hosts, on the Hosts screen, says why'],
  ['"verbslab doctor" shows them', 'Check hosts, on the Hosts screen, shows them'],
  ['"verbslab fabric" tests both', 'the Fabric screen tests both'],
  ['`verbslab sweep` runs', 'The Campaigns screen runs'],
  ['`verbslab hosts clean` removes', 'Clean hosts, on the Hosts screen, removes'],
  ['`verbslab hosts list` shows', 'The Hosts screen shows'],
  ['`verbslab queue list` shows', 'The Campaigns screen shows'],
  [/`verbslab queue resume \S+` queues/g, "Resume, on the campaign's page, queues"],
  ['`verbslab runs` lists', 'The Results screen lists'],
  ['"verbslab fabric list" shows', 'The Fabric screen shows'],
];

export function inAppWords(text: string): string {
  if (!/--|verbslab /.test(text)) return text;
  return PHRASES.reduce((said, [phrase, instead]) => said.replaceAll(phrase, instead), text);
}
