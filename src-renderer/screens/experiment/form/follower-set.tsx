import type { ReactNode } from 'react';
import { followers, wholeNumber } from '../../../parts/experiment/notations.ts';
import { Input, OneOf } from '../../../parts/form/controls.tsx';
import { useValue } from '../../../parts/form/values.ts';

export function FollowerSet({ at, label }: { at: string; label: string }): ReactNode {
  const { all, anySubset, specificFollowers } = useValue<Record<string, unknown>>(at) ?? {};
  const members = {
    any_subset: { label: 'The first few', initial: 2 },
    specific_followers: { label: 'Exactly these', initial: { participant: [0, 1] } },
  };
  // Leaving the set out and writing `all: true` mean the same, so the form offers whichever is there.
  const everyone =
    all === undefined
      ? { members, none: 'All' }
      : { members: { all: { label: all ? 'All' : 'None', initial: true }, ...members }, none: all ? undefined : 'All' };
  return (
    <div className={anySubset === undefined && !specificFollowers ? 'form-cell' : 'wide form-grid'}>
      <OneOf at={at} label={label} {...everyone} />
      {anySubset !== undefined && <Input at={`${at}.any_subset`} label={`${label}: how many`} as={wholeNumber} />}
      {specificFollowers !== undefined && (
        <Input at={`${at}.specific_followers.participant`} label={`${label}: ids`} as={followers} />
      )}
    </div>
  );
}
