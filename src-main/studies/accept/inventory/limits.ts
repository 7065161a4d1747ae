// What the inventory check held hosts to, for the sheet.
import { type Majority, usualIn } from '../../../../src-shared/model/acceptance/majority.ts';
import type { AcceptanceLimit } from '../../../../src-shared/model/acceptance/record.ts';
import type { AcceptanceSpec } from '../../../../src-shared/model/acceptance/spec.ts';
import { allItems } from './items.ts';

export function inventoryLimits(spec: AcceptanceSpec, majority: Majority): AcceptanceLimit[] {
  const limitsOf = (key: string, title: string, stated: string | number | undefined): AcceptanceLimit[] => {
    const name = title.charAt(0).toUpperCase() + title.slice(1);
    if (stated !== undefined) return [{ check: 'inventory', name, value: String(stated), source: 'spec' }];
    return Object.entries(majority).flatMap(([tallied, tally]): AcceptanceLimit | [] => {
      const value = tallied.split(' ')[0] === key ? usualIn(tally) : undefined;
      return value === undefined
        ? []
        : { check: 'inventory', name: name + tallied.slice(key.length), value, source: 'majority' };
    });
  };
  return [
    ...limitsOf('adaptersPerHost', 'adapters in each host', spec.adaptersPerHost),
    ...limitsOf('gpusPerHost', 'GPUs in each host', spec.gpusPerHost),
    ...allItems.flatMap(([name, { title, bySpec }]) => limitsOf(name, title, bySpec(spec)?.expected)),
  ];
}
