import { memo, type ReactNode } from 'react';
import { counted } from '../../../../src-shared/common/units.ts';
import type { CampaignResults } from '../../../../src-shared/model/campaigns/results.ts';
import { choiceName, figureLabel } from '../../../../src-shared/model/runs/figures.ts';
import {
  type PlotRequest,
  plotOf,
  plottableResults,
  sweptParameters,
} from '../../../../src-shared/presentation/campaign-plot.ts';
import { markedName } from '../../../parts/runs/badges.tsx';
import { type Route, setQuery, useRoute } from '../../../state/router.ts';
import { ChartPanel } from '../../../ui/chart.tsx';
import { Checkbox, Select } from '../../../ui/fields.tsx';
import { Toolbar } from '../../../ui/layout.tsx';
import { useTheme } from '../../../ui/theme.ts';
import { plotContent } from './plot-content.ts';

/** In the address, this stands for no one parameter or value, and each of those has "=" before it. */
const EVERY = 'every';
const MOST_LINES_UNASKED = 8;

type Asked = PlotRequest & Required<Pick<PlotRequest, 'where'>>;

/** What the address asks for, as far as this campaign has it. */
export function requestOf(results: CampaignResults, query: Route['query']): Asked {
  const measured = plottableResults(results);
  const choice = measured.find((one) => choiceName(one) === (query.result ?? 'bus-bandwidth')) ?? measured[0];
  const swept = sweptParameters(results);
  const x = query.x === EVERY ? null : (swept.find((name) => `=${name}` === query.x) ?? swept[0] ?? null);
  const where: Record<string, string> = {};
  let lineCount = 1;
  for (const { name, values } of results.parameters.filter((one) => one.name !== x && swept.includes(one.name))) {
    const asked = query[`at.${name}`];
    const crowds = !asked && x !== null && lineCount > 1 && lineCount * values.length > MOST_LINES_UNASKED;
    const held = crowds ? values[0] : values.find(({ text }) => `=${text}` === asked);
    if (held) where[name] = held.text;
    else lineCount *= values.length;
  }
  return { result: 'throughput', patternId: null, ...choice, x, where };
}

function Controls({ results, request }: { results: CampaignResults; request: Asked }): ReactNode {
  const { x, where } = request;
  const swept = sweptParameters(results);
  const measured = plottableResults(results);
  const named = (text: string) => ({ value: `=${text}`, label: text });
  return (
    <Toolbar label="What to plot">
      <Select
        label="Result"
        options={(measured.length > 0 ? measured : [request]).map((one) => ({
          value: choiceName(one),
          label: figureLabel(one),
        }))}
        value={choiceName(request)}
        onChange={(result) => setQuery({ result })}
      />
      <Select
        label="Against"
        options={[...swept.map(named), { value: EVERY, label: 'Each combination' }]}
        value={x === null ? EVERY : `=${x}`}
        onChange={(next) => setQuery({ x: next })}
      />
      {results.parameters
        .filter(({ name }) => name !== x && swept.includes(name))
        .map(({ name, values }) => (
          <Select
            key={name}
            label={name}
            options={[
              { value: EVERY, label: x === null ? 'All values' : 'A line for each' },
              ...values.map(({ text }) => named(text)),
            ]}
            value={where[name] === undefined ? EVERY : `=${where[name]}`}
            onChange={(next) => setQuery({ [`at.${name}`]: next })}
          />
        ))}
    </Toolbar>
  );
}

function Plotted({ results, request }: { results: CampaignResults; request: Asked }): ReactNode {
  const wantsLog = useRoute((route) => route.query.scale === 'log');
  // The lines take their colours from the theme.
  useTheme((state) => state.shown);
  const plot = plotOf(results, request);
  const points = plot.lines.flatMap((line) => line.points);
  const isLog = wantsLog && points.some(({ mean }) => mean > 0);
  const { x, where } = request;
  const lacking = x === null ? 0 : results.combinations.filter(({ values }) => !values[x]).length;
  const notes = [
    points.some(({ interval }) => interval)
      ? 'Means, with 95% intervals over the trials'
      : points.length > 0 && 'One trial a point, so no intervals',
    lacking > 0 && `not drawn: ${counted(lacking, 'combination')} without ${x}`,
  ];
  const title = x === null ? plot.title : `${plot.title} against ${x}`;
  const held = Object.entries(where).map(([name, text]) => `${name}=${text}`);
  return (
    <>
      <Controls results={results} request={request} />
      <ChartPanel
        title={title}
        className="grow campaign-plot"
        detail={<span className="truncate">{notes.filter(Boolean).join('; ')}</span>}
        actions={
          <Checkbox label="Log scale" checked={wantsLog} onChange={(on) => setQuery({ scale: on ? 'log' : '' })} />
        }
        pictureName={[markedName(results.name, results.devices), title, ...held].join(', ')}
        instead={points.length === 0 && 'No point has measured this yet.'}
        {...plotContent(plot, isLog)}
      />
    </>
  );
}

/** A point's progress does not draw it again. */
export const PlotPanel = memo(Plotted);
