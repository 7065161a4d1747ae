// The inventories that followers have sent. A study makes hundreds of runs on the same hosts, so an unchanged one is
// neither sent nor parsed again, and the followers of one host share one copy.
import type { Inventory } from '../../src-shared/model/hosts/inventory.ts';
import { inventoryDigest } from '../../src-shared/wire/inventory-digest.ts';
import { CallRefused } from '../../src-shared/wire/rpc-server.ts';
import { StatusCode } from '../../src-shared/wire/status.ts';
import type { FollowerIdentity } from './run-events.ts';

interface Known {
  digest: string;
  inventory: Inventory;
}

export class KnownInventories {
  private readonly byAlias = new Map<string, Known>();
  private readonly lastOfHost = new Map<string, Known>();

  digestOf(alias: string): string | undefined {
    return this.byAlias.get(alias)?.digest;
  }

  /** Empty text stands for the one that the follower sent last. */
  read({ alias, host }: FollowerIdentity, inventoryJson: string): Inventory {
    if (inventoryJson !== '') {
      const [digest, last] = [inventoryDigest(inventoryJson), this.lastOfHost.get(host)];
      const known = last?.digest === digest ? last : { digest, inventory: JSON.parse(inventoryJson) as Inventory };
      this.byAlias.set(alias, known);
      this.lastOfHost.set(host, known);
    }
    const inventory = this.byAlias.get(alias)?.inventory;
    if (!inventory) throw new CallRefused(StatusCode.INVALID_ARGUMENT, `${alias} has sent no inventory.`);
    return inventory;
  }
}
