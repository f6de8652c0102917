// The strategy's picker as a part of the form. parts/field.js says what a part is.

import { FieldError } from "../forms.js";
import { strategyPicker } from "../strategy_picker.js";

export class Strategy {
  #picker = strategyPicker();
  node = this.#picker.node;

  /** The menu, and then the options of the strategy that it shows. */
  get #inputs() {
    return [...this.node.querySelectorAll("[data-path]")];
  }

  get texts() {
    return this.#inputs.map((input) => input.value);
  }

  set texts(texts) {
    texts.forEach((text, index) => {
      const input = this.#inputs[index]; // Afresh each time, as the menu brings its options.
      input.value = text;
      input.dispatchEvent(new Event("input"));
    });
  }

  fill(strategy) {
    if (strategy) this.#picker.show(strategy);
  }

  /** The picker's fields have been checked by the form. */
  read() {
    return this.#picker.read();
  }

  blame([option], message) {
    return new FieldError(this.#inputs.find((input) => input.dataset.path === `strategy.${option}`) ?? this.#inputs[0], message);
  }
}
