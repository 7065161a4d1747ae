// Starts an agent on each host, asks for its inventory, and judges them all. No traffic is sent, and nothing is kept.
import type { Diagnosis } from '../../src-shared/model/hosts/diagnosis.ts';
import type { FabricSettings } from '../../src-shared/model/hosts/inventory.ts';
import { TCP_DEVICE } from '../../src-shared/model/hosts/inventory.ts';
import type { Target } from '../../src-shared/model/target.ts';
import { diagnose } from '../hosts/diagnosis/diagnose.ts';
import type { Planned } from './study.ts';
import { ask, inSession } from './study.ts';

function withoutTcp(settings: FabricSettings): FabricSettings {
  return settings.device === TCP_DEVICE ? { ...settings, device: undefined, address: undefined } : settings;
}

/** A host that cannot be reached is one of the diagnosis's problems. */
export function doctorStudy(target: Target): Planned<Diagnosis> {
  // Local followers are on tcp unless told, and it is the RDMA adapters that are to be judged.
  const prefersRdma = !target.remote && !target.slurm && target.fabric.device === undefined;
  return async function* () {
    const needs = { groupSize: undefined, purpose: null, skipsFailedHosts: true };
    const { hosts, problems, warnings } = yield* inSession({ place: target, ...needs }, ask('survey', null));
    const inspected = hosts.map((host) => ({
      ...host,
      followers: host.followers.map((spec) => (prefersRdma ? { ...spec, settings: withoutTcp(spec.settings) } : spec)),
    }));
    return diagnose(inspected, { problems, warnings });
  };
}
