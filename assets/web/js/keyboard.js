// Keyboard state by physical key (`KeyboardEvent.code`), independent of the layout.

export class Keyboard {
  /** @type {Set<string>} */
  #held = new Set();
  /** Pressed since `endFrame`, so that a tap within one frame counts. @type {Set<string>} */
  #tapped = new Set();

  /**
   * @param {string[]} codes The keys to capture.
   * @param {(code: string) => void} [onPress] Not called for auto-repeat.
   */
  constructor(codes, onPress) {
    addEventListener("keydown", (event) => {
      // macOS sends no `keyup` while Command is held.
      if (event.metaKey) this.#releaseAll();
      const isShortcut = event.ctrlKey || event.metaKey || event.altKey;
      const activatesButton = event.code === "Space" && event.target instanceof HTMLButtonElement;
      if (isShortcut || activatesButton || !codes.includes(event.code)) return;
      event.preventDefault();
      this.#held.add(event.code);
      if (event.repeat) return;
      this.#tapped.add(event.code);
      onPress?.(event.code);
    });
    addEventListener("keyup", (event) => this.#held.delete(event.code));
    addEventListener("blur", () => this.#releaseAll());
  }

  /**
   * Returns -1, 0 or 1.
   * @param {string} negative
   * @param {string} positive
   */
  getAxis(negative, positive) {
    return Number(this.isDown(positive)) - Number(this.isDown(negative));
  }

  endFrame() {
    this.#tapped.clear();
  }

  /** @param {string} code */
  isDown(code) {
    return this.#held.has(code) || this.#tapped.has(code);
  }

  #releaseAll() {
    this.#held.clear();
    this.#tapped.clear();
  }
}
