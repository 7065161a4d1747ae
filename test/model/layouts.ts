// Kinds of host, as public reports describe them.
import { type Board, boards, type PcieLink } from './boards.ts';

export interface AdapterPlan {
  board: Board;
  /** `nvlink` ports lead to the host's own switches, and to no other host. */
  role: 'compute' | 'storage' | 'front-end' | 'nvlink';
  /** Its place among the adapters of its role. For a compute adapter, its rail. */
  place: number;
  linkLayer: 'infiniband' | 'ethernet' | 'none';
  /** Of one cable. */
  gbps: number;
  /** More than one makes a bond. */
  cables?: number;
  /** One IPv4 subnet for the whole network, a /31 to the leaf, or an IPv6 /64 to the leaf. */
  addressing?: 'subnet' | 'routed' | 'ipv6';
  mtuBytes?: number;
  /** In place of the board's. */
  prefix?: string;
  interfaceName?: string;
  /** What its slot gives, if that is less than the board can take. */
  slot?: PcieLink;
  /** From 1, for a virtual function of the first adapter with its role and place. */
  virtualFunction?: number;
  /** Its interface is in another network namespace, so it is listed but cannot be connected. */
  elsewhere?: boolean;
  /** With `linkLayer: 'ethernet'`. Only RDMA CM can connect it. */
  iwarp?: boolean;
  /** The driver adds a management device that has no uverbs. */
  hasSmi?: boolean;
}

export interface Layout {
  /** In the order in which the kernel numbers them. */
  adapters: AdapterPlan[];
  gpu?: 'nvidia' | 'amd';
  /** The agent runs in a container, under a cgroup's limits, and sees no RDMA counters. */
  isPod?: boolean;
}

type Kind = Omit<AdapterPlan, 'role' | 'place'>;

const some = (role: AdapterPlan['role'], count: number, kind: Kind): AdapterPlan[] =>
  Array.from({ length: count }, (_, place) => ({ role, place, ...kind }));
const infiniband = (board: Board, gbps: number): Kind => ({ board, gbps, linkLayer: 'infiniband' });
const roce = (board: Board, gbps: number, addressing: Kind['addressing']): Kind => ({
  board,
  gbps,
  addressing,
  linkLayer: 'ethernet',
});
const nvlinkPorts = () => some('nvlink', 4, infiniband(boards.connectX7Bridge, 100));

/** Each takes the number of compute adapters. */
export const layouts = {
  /** Nothing but compute adapters, with one subnet for each rail. */
  'plain-roce': (rails) => ({ adapters: some('compute', rails, roce(boards.connectX7, 400, 'subnet')) }),

  'plain-infiniband': (rails) => ({ adapters: some('compute', rails, infiniband(boards.connectX7, 400)) }),

  /** The storage ports come between the compute ones, so `mlx5_1` is no rail. */
  'infiniband-with-storage': (rails) => {
    const compute = some('compute', rails, infiniband(boards.connectX7, 400));
    const [first, second] = some('storage', 2, roce(boards.connectX6Dx, 100, 'subnet'));
    const half = Math.ceil(rails / 2) + 1;
    return { gpu: 'nvidia', adapters: [compute[0], first, ...compute.slice(1, half), second, ...compute.slice(half)] };
  },

  /** The front end is the only subnet that hosts share. */
  'routed-roce': (rails) => ({
    gpu: 'nvidia',
    adapters: [
      ...some('compute', rails, roce(boards.connectX7, 400, 'routed')),
      ...some('front-end', 1, {
        ...roce(boards.connectX6Lx, 25, 'subnet'),
        cables: 2,
        mtuBytes: 1024,
        prefix: 'mlx5_bond_',
      }),
    ],
  }),

  /** 800G ports in PCIe Gen5 slots, which host memory cannot fill. */
  'hgx-b200': (rails) => ({
    gpu: 'nvidia',
    adapters: [
      ...nvlinkPorts(),
      ...some('compute', rails, { ...infiniband(boards.connectX8, 800), slot: [32, 16], hasSmi: true }),
    ],
  }),

  /** Its only InfiniBand ports are those for NVLink. */
  'hgx-b200-roce': (rails) => ({
    gpu: 'nvidia',
    adapters: [...some('compute', rails, roce(boards.connectX7, 400, 'routed')), ...nvlinkPorts()],
  }),

  'bonded-broadcom': (rails) => ({
    gpu: 'amd',
    adapters: some('compute', rails, { ...roce(boards.thor2, 200, 'subnet'), cables: 2, prefix: 'bnxt_re_bond' }),
  }),

  /** IPv6 rails beside an IPv4 front end. */
  'pollara-ipv6': (rails) => ({
    gpu: 'amd',
    adapters: [
      ...some('compute', rails, roce(boards.pollara, 400, 'ipv6')),
      ...some('front-end', 1, { ...roce(boards.connectX6Dx, 100, 'subnet'), mtuBytes: 1024 }),
    ],
  }),

  /**
   * It sees the node's physical functions and another pod's virtual ones. Their GIDs name interfaces of other
   * namespaces, and the pod has interfaces of its own with those names.
   */
  'pod-with-vfs': (rails) => {
    const functions = (board: Board, more: Partial<Kind>, nameOf: (rail: number) => string) =>
      some('compute', rails, { ...roce(board, 400, 'subnet'), ...more }).map((plan) => ({
        ...plan,
        interfaceName: nameOf(plan.place),
      }));
    return {
      gpu: 'nvidia',
      isPod: true,
      adapters: [
        ...functions(boards.connectX7, { elsewhere: true }, (rail) => `eth${rail}`),
        ...functions(boards.connectXVirtual, { virtualFunction: 1, elsewhere: true }, (rail) => `net${rail + 1}`),
        ...functions(boards.connectXVirtual, { virtualFunction: 2 }, (rail) => `net${rail + 1}`),
      ],
    };
  },

  /** No link layer, no LID and no RC. */
  efa: (rails) => ({
    gpu: 'nvidia',
    adapters: some('compute', rails, { board: boards.efa, gbps: 100, linkLayer: 'none' }),
  }),
} satisfies Record<string, (rails: number) => Layout>;

export type LayoutName = keyof typeof layouts;
