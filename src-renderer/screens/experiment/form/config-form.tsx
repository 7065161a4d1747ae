import './form.css';
import { memo, type ReactNode, type SyntheticEvent, useState } from 'react';
import { type FieldPath, isError } from '../../../../src-shared/model/experiment/diagnostic.ts';
import { wholeNumber, words } from '../../../parts/experiment/notations.ts';
import { fieldAt, type SchemaField } from '../../../parts/experiment/schema.ts';
import { useExperiment } from '../../../state/experiment-store.ts';
import { setQuery, useRoute } from '../../../state/router.ts';
import { Icon } from '../../../ui/icon.tsx';
import { Notice } from '../../../ui/notice.tsx';
import { EmptyState, Loading } from '../../../ui/states.tsx';
import { Tabs } from '../../../ui/tabs.tsx';
import { Input } from './controls.tsx';
import { GroupTab } from './group-tab.tsx';
import { ResourcesTab } from './resources-tab.tsx';
import { TrafficTab } from './traffic-tab.tsx';

const tabs = [
  { value: 'traffic', title: 'Traffic', View: memo(TrafficTab), fields: /^traffic_patterns/ },
  { value: 'group', title: 'Group', View: memo(GroupTab), fields: /^(quorum|follower)_/ },
  { value: 'resources', title: 'Cores and memory', View: memo(ResourcesTab), fields: /affinity|memory/ },
] as const;

function TabLabel({ title, fields }: { title: string; fields: RegExp }): ReactNode {
  const hasErrors = useExperiment(({ analysis }) =>
    analysis?.diagnostics.some((one) => isError(one) && fields.test(String(one.path[0]))),
  );
  return (
    <>
      {title}
      {hasErrors && (
        <span className="tab-error" role="img" aria-label="has errors">
          <Icon name="bad" size={13} />
        </span>
      )}
    </>
  );
}

export const ConfigForm = memo(function ConfigForm(): ReactNode {
  const values = useExperiment((state) => state.values);
  const isRead = useExperiment((state) => state.analysis !== null);
  const isLocked = useExperiment((state) => state.analysis?.values === null);
  const wanted = useRoute((route) => route.query.tab);
  const [explained, setExplained] = useState<SchemaField>();
  const tab = tabs.find(({ value }) => value === wanted) ?? tabs[0];

  function explain({ target }: SyntheticEvent): void {
    const path = (target as Element).closest<HTMLElement>('[data-path]')?.dataset.path;
    if (path) setExplained(fieldAt(JSON.parse(path) as FieldPath));
  }

  if (!values) {
    const unreadable = (
      <EmptyState icon="edit" title="The text cannot be read yet">
        Mend the errors listed under it, or pick a template from the library.
      </EmptyState>
    );
    return (
      <section className="panel" aria-label="Form">
        {isRead ? unreadable : <Loading />}
      </section>
    );
  }
  return (
    <section className="panel config-form" aria-label="Form" onFocus={explain} onPointerOver={explain}>
      <fieldset disabled={isLocked}>
        <div className="form-grid form-head">
          <Input at="group_size" label="Followers" as={wholeNumber} unset="All" />
          <Input at="description" label="Description" as={words} unset="What this experiment is for" />
        </div>
        <Tabs
          label="Parts of the config"
          tabs={tabs.map(({ value, title, fields }) => ({ value, label: <TabLabel title={title} fields={fields} /> }))}
          value={tab.value}
          onChange={(value) => setQuery({ tab: value })}
        >
          <tab.View values={values} />
        </Tabs>
      </fieldset>
      <div className="form-help">
        {isLocked && <Notice tone="warning">The form waits until the text can be read.</Notice>}
        {!isLocked &&
          (explained ? (
            <p>
              <code>{explained.name}</code> {explained.help}
            </p>
          ) : (
            <p>Point at a field to see what it does.</p>
          ))}
      </div>
    </section>
  );
});
