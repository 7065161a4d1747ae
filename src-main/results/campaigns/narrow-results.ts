import { listSome } from '../../../src-shared/common/many-hosts.ts';
import type { CampaignResults } from '../../../src-shared/model/campaigns/results.ts';
import { inputError } from '../../../src-shared/model/problem.ts';
import { choiceName, choicesOf, isChoice, type ResultChoice } from '../../../src-shared/model/runs/figures.ts';
import { isWhere } from '../../../src-shared/presentation/campaign-plot.ts';

export interface Narrowing {
  /** Only the combinations with these values. */
  where?: Record<string, string>;
  /** Only these results. */
  choices?: readonly ResultChoice[];
}

/** Refuses a parameter or a value that the campaign does not have. */
export function checkWhere({ id, parameters }: CampaignResults, where: Record<string, string | undefined>): void {
  for (const [name, text] of Object.entries(where)) {
    const values = parameters.find((parameter) => parameter.name === name)?.values.map((value) => value.text);
    const names =
      listSome(
        parameters.map((parameter) => parameter.name),
        12,
      ) || 'none';
    if (!values) throw inputError(`Campaign ${id} has no parameter "${name}".`, `It has ${names}.`);
    if (text !== undefined && !values.includes(text)) {
      throw inputError(`In campaign ${id}, ${name} is never "${text}".`, `Its values are ${listSome(values, 12)}.`);
    }
  }
}

export function narrowed(results: CampaignResults, { where = {}, choices }: Narrowing): CampaignResults {
  checkWhere(results, where);
  const all = results.combinations.flatMap(({ estimates }) => estimates);
  const wanted = choices?.map((choice) => ({ choice, meant: [choice, ...choicesOf(choice, all)] }));
  const isWanted = (kind: ResultChoice) =>
    wanted?.some(({ meant }) => meant.some((one) => isChoice(kind, one))) ?? true;
  const combinations = results.combinations
    .filter((one) => isWhere(one, where))
    .map((one) => ({
      ...one,
      trials: one.trials.map((trial) => ({ ...trial, figures: trial.figures.filter(isWanted) })),
      estimates: one.estimates.filter(isWanted),
    }));
  if (combinations.length === 0) throw inputError(`No combination of campaign ${results.id} has all of those values.`);
  const left = combinations.flatMap(({ estimates }) => estimates);
  const absent = wanted?.find(
    ({ meant }) => !meant.some((choice) => left.some((one) => isChoice(one, choice))),
  )?.choice;
  if (absent) throw inputError(`Campaign ${results.id} has not measured ${choiceName(absent)}.`);
  const parameters = results.parameters.map(({ name, values }) => {
    const texts = new Set(combinations.map((one) => one.values[name]?.text));
    return { name, values: values.filter(({ text }) => texts.has(text)) };
  });
  return { ...results, parameters, combinations };
}
