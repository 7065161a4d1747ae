import { Opcode } from '../../src-shared/wire/generated/messages.ts';

/** Each operation's ibv_wr_opcode. */
export const opcodes: ReadonlyMap<Opcode, number> = new Map([
  [Opcode.RDMA_OP_WRITE, 0],
  [Opcode.RDMA_OP_WRITE_IMMEDIATE, 1],
  [Opcode.RDMA_OP_SEND_RECEIVE, 2],
  [Opcode.RDMA_OP_SEND_WITH_IMMEDIATE_RECEIVE, 3],
  [Opcode.RDMA_OP_READ, 4],
]);
