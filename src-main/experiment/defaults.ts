// What VerbsMarks makes a config spell out, and an experiment may leave out.
import type { Init } from '../../src-shared/wire/codec.ts';
import {
  type Characteristics,
  type Experiment,
  type OperationRatio,
  MessageSizeDistributionType as Sizing,
  Transport,
} from '../../src-shared/wire/generated/messages.ts';

/** Beside a weighted operation, one with no weight is never posted, as in VerbsMarks. */
export function withDefaultRatios(mix: readonly OperationRatio[]): OperationRatio[] {
  const isUnweighted = mix.every(({ ratio }) => ratio === 0);
  return mix.map((entry) => (isUnweighted ? { ...entry, ratio: 1 } : entry));
}

/** Sizes that are given only by operation are not meant as one fixed size, and the checks say so. */
function sizingOf(traffic: Characteristics): Sizing {
  const { messageSizeDistributionType: given, sizeDistributionParamsInBytes, opRatio } = traffic;
  const looksByOperation = !sizeDistributionParamsInBytes && opRatio.some(({ opSize }) => opSize !== 0);
  return given || looksByOperation ? given : Sizing.MESSAGE_SIZE_DISTRIBUTION_FIXED;
}

/** `written` has only the fields that the user gave. A ratio of 0 that is among them stays, for the checks to refuse. */
export function withDefaults(source: Experiment, written: Init<Experiment> = {}): Experiment {
  const trafficPatterns = source.trafficPatterns.map((pattern, index) => {
    const traffic = pattern.trafficCharacteristics;
    const writtenMix = written.trafficPatterns?.[index]?.trafficCharacteristics?.opRatio ?? [];
    return {
      ...pattern,
      connectionType: pattern.connectionType || Transport.CONNECTION_TYPE_RC,
      trafficCharacteristics: traffic && {
        ...traffic,
        messageSizeDistributionType: sizingOf(traffic),
        opRatio: writtenMix.some(({ ratio }) => ratio === 0) ? traffic.opRatio : withDefaultRatios(traffic.opRatio),
      },
    };
  });
  return { ...source, trafficPatterns };
}
