// Ansible's YAML inventories. Loaded only for one, because of the library.

import { defineScalarTag, FAILSAFE_SCHEMA, loadAll, mergeTag, nullCoreTag, realMapTag, YAMLException } from 'js-yaml';
import { quotedName } from '../../../src-shared/common/many-hosts.ts';
import { inputError } from '../../../src-shared/model/problem.ts';
import { fileLimits } from '../../storage/user-file.ts';
import { at } from '../field-values.ts';
import { type Group, Inventory, MAX_GROUP_DEPTH, type Variables, variable } from './ansible.ts';
import type { Collector } from './collector.ts';

// Scalars stay text, so that the rack 010 is not the number 8. A vault's secret is as unknown as a template's value.
const schema = FAILSAFE_SCHEMA.withTags(
  nullCoreTag,
  mergeTag,
  realMapTag,
  defineScalarTag('!unsafe', { resolve: (text) => text, identify: () => false }),
  defineScalarTag('!vault', { resolve: () => '{{ vault }}', identify: () => false }),
);

function documentOf(text: string): unknown {
  try {
    const documents = loadAll(text, { schema }).filter((one) => one !== null);
    if (documents.length > 1) throw inputError('It holds several YAML documents, and an inventory is one.');
    return documents[0] ?? null;
  } catch (error) {
    if (!(error instanceof YAMLException)) throw error;
    // Said without the library's excerpt, which could show a password.
    throw inputError(`${error.mark ? `line ${error.mark.line + 1}: ` : ''}It is not valid YAML: ${error.reason}.`);
  }
}

export function readAnsibleYaml(text: string, collector: Collector, wanted: string | undefined): void {
  const inventory = new Inventory(collector);
  let entryCount = 0;

  const entriesOf = (node: unknown, what: string): [string, unknown][] => {
    if (node === null) return [];
    if (!(node instanceof Map)) {
      throw inputError(
        `${what} is not a mapping, as it is in an Ansible inventory.`,
        'Write "all:", below it "hosts:", and below that each host with a colon after it.',
      );
    }
    entryCount += node.size;
    if (entryCount > fileLimits.yamlKeys) throw inputError('Its aliases make it larger than a host list can be.');
    return [...(node as Map<unknown, unknown>)].map(([key, value]) => {
      if (typeof key !== 'string') throw inputError(`${what} has a key that is not a name.`);
      return [key, value];
    });
  };
  const variablesOf = (node: unknown, what: string): Variables => {
    const variables: Variables = {};
    for (const [key, value] of entriesOf(node, what)) {
      if (typeof value === 'string') Object.assign(variables, variable(key, value.trim(), collector));
      else if (value !== null && /^(ansible_(ssh_)?(host|user|port)$|verbslab_)/i.test(key))
        throw inputError(`${key} is neither text nor a number.`);
    }
    return variables;
  };
  // A single host or child may be given as text.
  const membersOf = (node: unknown, what: string): [string, unknown][] =>
    typeof node === 'string' ? [[node, null]] : entriesOf(node, what);

  const readGroup = (name: string, node: unknown, depth: number): Group => {
    const group = inventory.group(name);
    const title = `the group ${quotedName(name)}`;
    if (depth > MAX_GROUP_DEPTH) throw inputError(`The group ${quotedName(name)} is among its own children.`);
    for (const [key, value] of entriesOf(node, `The group ${quotedName(name)}`)) {
      if (key === 'vars') at(title, () => Object.assign(group.variables, variablesOf(value, '"vars"')));
      else if (key === 'children') {
        for (const [child, content] of membersOf(value, `"children" of ${title}`))
          readGroup(child, content, depth + 1).parents.add(group);
      } else if (key === 'hosts') {
        for (const [pattern, variables] of membersOf(value, `"hosts" of ${title}`))
          at(`the host ${quotedName(pattern)}`, () => inventory.add(pattern, group, variablesOf(variables, 'It')));
      } else collector.note(`${quotedName(key)} in ${title} is not hosts, children or vars, and was left out.`);
    }
    return group;
  };
  for (const [name, node] of entriesOf(documentOf(text), 'It')) readGroup(name, node, 0);
  inventory.collect(wanted);
}
