import { memo, type ReactNode } from 'react';
import { isError } from '../../../../src-shared/model/experiment/diagnostic.ts';
import { wholeNumber, words } from '../../../parts/experiment/notations.ts';
import { Input } from '../../../parts/form/controls.tsx';
import { FormPanel } from '../../../parts/form/form-panel.tsx';
import { useExperiment } from '../../../state/experiment-store.ts';
import { setQuery, useRoute } from '../../../state/router.ts';
import { Icon } from '../../../ui/icon.tsx';
import { EmptyState } from '../../../ui/states.tsx';
import { Tabs } from '../../../ui/tabs.tsx';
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

const unreadable = (
  <EmptyState icon="edit" title="The text cannot be read yet">
    Mend the errors listed under it, or pick a template from the library.
  </EmptyState>
);

export const ConfigForm = memo(function ConfigForm(): ReactNode {
  const values = useExperiment((state) => state.readable?.values);
  const wanted = useRoute((route) => route.query.tab);
  const tab = tabs.find(({ value }) => value === wanted) ?? tabs[0];
  return (
    <FormPanel unreadable={unreadable}>
      {values && (
        <>
          <div className="form-grid form-head">
            <Input at="group_size" label="Followers" as={wholeNumber} unset="All" />
            <Input at="description" label="Description" as={words} unset="What this experiment is for" />
          </div>
          <Tabs
            label="Parts of the config"
            tabs={tabs.map(({ value, title, fields }) => ({
              value,
              label: <TabLabel title={title} fields={fields} />,
            }))}
            value={tab.value}
            onChange={(value) => setQuery({ tab: value })}
          >
            <tab.View values={values} />
          </Tabs>
        </>
      )}
    </FormPanel>
  );
});
