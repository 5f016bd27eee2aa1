// A seeded linear congruential generator, so that a failure can be reproduced.

export class Random {
  #state;

  /** Starts the sequence for the integer `seed`. */
  constructor(seed) {
    this.#state = seed >>> 0;
  }

  /** Returns an integer from `min` to `max`, inclusive. */
  nextInteger(min, max) {
    this.#state = (Math.imul(this.#state, 1664525) + 1013904223) >>> 0;
    return min + Math.floor((this.#state / 2 ** 32) * (max - min + 1));
  }

  /** Returns one of `items`. */
  chooseItem(items) {
    return items[this.nextInteger(0, items.length - 1)];
  }

  /** Returns a permutation of the integers below `length` (inside-out Fisher-Yates). */
  createPermutation(length) {
    const permutation = [];
    for (let index = 0; index < length; index++) {
      const other = this.nextInteger(0, index);
      permutation[index] = permutation[other];
      permutation[other] = index;
    }
    return permutation;
  }

  /** Returns a sequence of `length` of `moves`, each with a random amount. */
  createSequence(moves, length) {
    const createMove = () => this.chooseItem(moves) + this.chooseItem(["", "'", "2"]);
    return Array.from({ length }, createMove).join(" ");
  }
}
