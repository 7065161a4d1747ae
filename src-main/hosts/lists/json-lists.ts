// Our own JSON, and the cluster.json of AMD's Cluster Validation Suite.

import { quotedName } from '../../../src-shared/common/many-hosts.ts';
import { formats, hasFormat } from '../../../src-shared/model/formats.ts';
import type { HostListReading } from '../../../src-shared/model/hosts/host-list.ts';
import { inputError, messageOf } from '../../../src-shared/model/problem.ts';
import { at, type HostSettings, hostName, hostSetting } from '../field-values.ts';
import { checkHosts } from './check-hosts.ts';
import { Collector } from './collector.ts';
import { groupAt, type Whereabouts, whereabouts } from './host-groups.ts';

type JsonObject = Record<string, unknown>;

const objectOf = (value: unknown): JsonObject =>
  typeof value === 'object' && !Array.isArray(value) ? { ...value } : {};

function readCvs(cluster: JsonObject): HostListReading {
  const collector = new Collector();
  const nodes = Object.entries(objectOf(cluster.node_dict));
  if (nodes.length === 0) throw inputError('It is JSON, but has no "node_dict" that names hosts.');
  const login: HostSettings = {};
  for (const [key, field] of [
    ['username', 'user'],
    ['priv_key_file', 'identityFile'],
  ] as const) {
    const value = cluster[key];
    if (typeof value !== 'string' || value === '') continue;
    if (/[{<]/.test(value)) collector.note(`${key} holds a placeholder, and was left out.`);
    else Object.assign(login, hostSetting(field, value.trim()));
  }
  for (const [name, node] of nodes) {
    // CVS writes its comments as keys.
    if (name.startsWith('_')) continue;
    const place: Whereabouts = {};
    for (const [key, value] of Object.entries(objectOf(node))) {
      if (typeof value === 'string' || typeof value === 'number') Object.assign(place, whereabouts(key, String(value)));
    }
    at('node_dict', () => collector.add({ name: hostName(name), ...login, ...groupAt(place, collector) }));
  }
  collector.note('SSH connects to the keys of node_dict. Their bmc_ip and vpc_ip were left out.');
  const head = objectOf(cluster.head_node_dict).mgmt_ip;
  if (typeof head === 'string' && !nodes.some(([name]) => name === head))
    collector.note(`The head node ${quotedName(head)} is not in node_dict, and was left out.`);
  return collector.finish('cvs');
}

export function readJson(text: string, format: 'json' | 'cvs' | undefined): HostListReading {
  let list: JsonObject;
  try {
    list = objectOf(JSON.parse(text));
  } catch (error) {
    throw inputError(`It is not valid JSON: ${messageOf(error)}.`);
  }
  if (format === 'cvs' || ('node_dict' in list && !('hosts' in list))) return readCvs(list);
  // A list that a user's own script wrote need not say its format.
  if (!hasFormat('It', list, formats.hostList) && String(list.format).startsWith('verbslab-'))
    throw inputError(`It is JSON, but not a ${formats.hostList.format} file with a version.`);
  if (!Array.isArray(list.hosts) || list.hosts.length === 0)
    throw inputError('It is JSON, but has no array of "hosts".');
  return { hosts: checkHosts(list.hosts), format: 'json', notes: [] };
}
