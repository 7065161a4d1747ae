// What each operation and each transport does. native/engine/traits.h has the engine's part of both tables.
import { Opcode, type RdmaOp, Transport } from '../../wire/generated/messages.ts';

/** What an operation does to its target's memory. */
export type Effect = 'writes' | 'sends' | 'reads' | 'atomic';

export interface OperationTraits {
  name: string;
  /** Its ibv_wr_opcode. */
  wrOpcode: number;
  effect: Effect;
  /** It takes data from its local buffer, so it can be inline or a ping. The others fetch into that buffer. */
  carriesPayload: boolean;
  /** So its target can count it. */
  consumesReceive: boolean;
  hasImmediate: boolean;
}

export const ATOMIC_BYTES = 8;

function operation(name: string, wrOpcode: number, effect: Effect, hasImmediate = false): OperationTraits {
  const carriesPayload = effect === 'writes' || effect === 'sends';
  return { name, wrOpcode, effect, carriesPayload, consumesReceive: effect === 'sends' || hasImmediate, hasImmediate };
}

export const operationTraits: Record<Opcode, OperationTraits> = {
  [Opcode.RDMA_OP_UNKNOWN]: operation('UNKNOWN', -1, 'writes'),
  [Opcode.RDMA_OP_SEND_RECEIVE]: operation('SEND', 2, 'sends'),
  [Opcode.RDMA_OP_READ]: operation('READ', 4, 'reads'),
  [Opcode.RDMA_OP_WRITE]: operation('WRITE', 0, 'writes'),
  [Opcode.RDMA_OP_SEND_WITH_IMMEDIATE_RECEIVE]: operation('SEND_IMM', 3, 'sends', true),
  [Opcode.RDMA_OP_WRITE_IMMEDIATE]: operation('WRITE_IMM', 1, 'writes', true),
  [Opcode.RDMA_OP_FETCH_ADD]: operation('FETCH_ADD', 6, 'atomic'),
  [Opcode.RDMA_OP_COMPARE_SWAP]: operation('CMP_SWAP', 5, 'atomic'),
};

/** Another leader's plan may hold any number. */
export function traitsOf(op: Opcode): OperationTraits {
  return operationTraits[op] ?? operationTraits[Opcode.RDMA_OP_UNKNOWN];
}

export const isSend = (op: Opcode): boolean => traitsOf(op).effect === 'sends';
export const isWrite = (op: Opcode): boolean => traitsOf(op).effect === 'writes' && op !== Opcode.RDMA_OP_UNKNOWN;
export const isRead = (op: Opcode): boolean => traitsOf(op).effect === 'reads';
export const isAtomic = (op: Opcode): boolean => traitsOf(op).effect === 'atomic';
export const carriesPayload = (op: Opcode): boolean => traitsOf(op).carriesPayload;
export const consumesReceive = (op: Opcode): boolean => traitsOf(op).consumesReceive;

/** For VerbsMarks' messages. A proto3 enum is open, so an operation that it has no name for stands as its number. */
export const asRdmaOp = (op: Opcode): RdmaOp => op as RdmaOp;

export const transportNames = ['RC', 'UC', 'UD'] as const;
export type TransportName = (typeof transportNames)[number];

export interface TransportTraits {
  name: TransportName;
  /** Its ibv_qp_type. */
  qpType: number;
  /** Every message is acknowledged. Otherwise a completion says only that it left. */
  isReliable: boolean;
  /** A QP has one peer. Otherwise each message is addressed, and holds one MTU at most. */
  isConnected: boolean;
  /** The room for a routing header that comes first in each receive. */
  headerBytes: number;
  carries: readonly Effect[];
  /** What people call the things that it may lose. */
  noun: string;
}

export const transportsByName: Record<TransportName, TransportTraits> = {
  RC: {
    name: 'RC',
    qpType: 2,
    isReliable: true,
    isConnected: true,
    headerBytes: 0,
    carries: ['sends', 'writes', 'reads', 'atomic'],
    noun: 'message',
  },
  UC: {
    name: 'UC',
    qpType: 3,
    isReliable: false,
    isConnected: true,
    headerBytes: 0,
    carries: ['sends', 'writes'],
    noun: 'message',
  },
  UD: {
    name: 'UD',
    qpType: 4,
    isReliable: false,
    isConnected: false,
    headerBytes: 40,
    carries: ['sends'],
    noun: 'datagram',
  },
};

const transports: Partial<Record<Transport, TransportTraits>> = {
  [Transport.CONNECTION_TYPE_UC]: transportsByName.UC,
  [Transport.CONNECTION_TYPE_UD]: transportsByName.UD,
};

/** RC is the default. */
export function transportOf(transport: Transport): TransportTraits {
  return transports[transport] ?? transportsByName.RC;
}
