import { randomUUID } from 'node:crypto';

/** The last few things handed to a page, each under an id that cannot be guessed. */
export class Recent<Item> {
  readonly #items = new Map<string, Item>();

  constructor(private readonly limit: number) {}

  add(item: Item): string {
    const id = randomUUID();
    this.#items.set(id, item);
    for (const oldest of [...this.#items.keys()].slice(0, -this.limit)) this.#items.delete(oldest);
    return id;
  }

  get(id: string): Item | undefined {
    return this.#items.get(id);
  }

  take(id: string): Item | undefined {
    const item = this.#items.get(id);
    this.#items.delete(id);
    return item;
  }
}
