import type { ReactNode } from 'react';
import type { ConfigEdit, EditValue } from '../../../../src-shared/model/experiment/diagnostic.ts';
import type { Experiment } from '../../../../src-shared/wire/generated/messages.ts';
import { nameList, seconds, wholeNumber, words } from '../../../parts/experiment/notations.ts';
import { Flag, Input } from '../../../parts/form/controls.tsx';
import { Rows, Section } from '../../../parts/form/structure.tsx';
import { lowestUnused } from '../../../parts/form/values.ts';

const ALIASES = 'follower_alias_to_id';

export function GroupTab({ values: { followerAliasToId: ids } }: { values: Experiment }): ReactNode {
  const idOf = (alias: string): number => ids[alias] ?? 0;
  const aliases = Object.keys(ids).sort((a, b) => idOf(a) - idOf(b));
  const set = (alias: string, id: number | null): ConfigEdit => ({ path: [ALIASES, alias], value: id });
  const rename = (from: string, to: EditValue | null): ConfigEdit[] | string => {
    if (typeof to !== 'string') return 'Give a name.';
    return aliases.includes(to) ? `${to} is listed already.` : [set(to, idOf(from)), set(from, null)];
  };
  const newAlias = `host${lowestUnused(aliases.map((alias) => Number(/^host(\d+)$/.exec(alias)?.[1])))}`;
  return (
    <div className="form-scroll">
      <Section title="Joining">
        <Input at="quorum_time_out_sec" label="Wait for followers" as={seconds} unit="s" unset="300" />
        <Flag at="rdma_cm" label="Connect queue pairs through RDMA CM" />
      </Section>
      <Section title="Follower ids">
        <Input at="follower_names" label="Hosts that take the first ids" as={nameList} unset="None" wide />
        <p className="wide muted">
          Other ids follow the order of the host list. To fix them all by name instead, list every follower here.
        </p>
        <Rows
          path={[ALIASES]}
          noun="alias"
          columns={{ Alias: 3, Id: 1 }}
          keys={aliases}
          add={[set(newAlias, lowestUnused(Object.values(ids)))]}
          remove={(alias) => [set(alias, null)]}
        >
          {(alias) => (
            <>
              <Input
                at={[ALIASES, alias]}
                label="Name"
                as={words}
                override={{ value: alias, edits: (to) => rename(alias, to) }}
              />
              <Input at={[ALIASES, alias]} label="Id" as={wholeNumber} />
            </>
          )}
        </Rows>
      </Section>
    </div>
  );
}
