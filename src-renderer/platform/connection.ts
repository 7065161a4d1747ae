import { create } from 'zustand';

interface Connection {
  lost: boolean;
  /** Goes up each time the connection comes back. Events were missed meanwhile, so effects that load depend on it. */
  generation: number;
}

export const useConnection = create<Connection>(() => ({ lost: false, generation: 0 }));
