// The fields that say how a file is written: its sheet, header, delimiter and so on.

import { choice, field, h, put, redrawing } from "../dom.js";

const DELIMITERS = [[",", "comma"], [";", "semicolon"], ["tab", "tab"], ["|", "bar"], ["space", "spaces"]];
const DECIMALS = [[".", "point: 1.5"], [",", "comma: 1,5"]];
const ENCODINGS = [
  ["utf-8", "UTF-8"], ["utf-16", "UTF-16"], ["cp1252", "Western"], ["cp1250", "Central European"],
  ["cp1251", "Cyrillic"], ["cp1253", "Greek"], ["cp1254", "Turkish"], ["cp1257", "Baltic"], ["cp850", "Western, DOS"],
  ["cp932", "Japanese"], ["gb18030", "Chinese, simplified"], ["big5", "Chinese, traditional"], ["cp949", "Korean"],
];
const TITLES = { sheet: "Sheet", header_row: "Header row", delimiter: "Delimiter", decimal: "Decimal mark", encoding: "Encoding" };

export function takeAsMissing(corrections, text) {
  corrections.set(`missing: ${text}`, { option: "missing", value: text, words: `“${text}” means no value` });
}

/** Enter applies a field, and does not send the form around it. */
export function onEnter(apply) {
  return (event) => {
    if (event.key !== "Enter") return;
    event.preventDefault();
    apply(event);
  };
}

function missingField(corrections) {
  function add({ target }) {
    const text = target.value.trim();
    target.value = "";
    if (text) takeAsMissing(corrections, text);
  }
  return field("Add a code for “no value”", { placeholder: "such as -999", onchange: add, onkeydown: onEnter(add) });
}

/** `show(table)` says what the service found by itself, where it has told. */
export function formatFields(corrections) {
  const given = (option) => String(corrections.get(option)?.value ?? "");
  function apply({ target }) {
    const { name: option, value } = target;
    if (value === given(option) || !target.reportValidity()) return;
    const words = `${TITLES[option]}: ${target.selectedOptions?.[0].text ?? value}`;
    if (value === "") corrections.takeBack(option);
    else corrections.set(option, { option, value, words });
  }
  const menu = (name, options) => choice(TITLES[name], { name, onchange: apply }, [["", "automatic"], ...options], given(name));
  const typed = (name, title, more) =>
    field(title, { name, value: given(name), placeholder: "automatic", onchange: apply, onkeydown: onEnter(apply), ...more });

  const sheet = h("div");
  const drawSheet = redrawing(sheet, (names) => (names ? menu("sheet", names) : typed("sheet", TITLES.sheet)));
  const node = h("fieldset", { class: "columns plain" },
    sheet,
    typed("header_row", [TITLES.header_row, h("span", { class: "hint" }, " 0 for none")], { type: "number", min: 0 }),
    menu("delimiter", DELIMITERS),
    menu("decimal", DECIMALS),
    menu("encoding", ENCODINGS),
    missingField(corrections));
  const inputs = node.elements;

  function show(table) {
    const isWorkbook = table?.sheets.length > 0;
    const automatic = (option, found) => (found == null || given(option) ? "automatic" : `automatic: ${found}`);
    drawSheet(isWorkbook ? table.sheets : null);
    sheet.hidden = Boolean(table) && !isWorkbook;
    inputs.delimiter.parentElement.hidden = inputs.encoding.parentElement.hidden = isWorkbook;
    if (isWorkbook) put(inputs.sheet.options[0], automatic("sheet", table.sheet));
    put(inputs.delimiter.options[0], automatic("delimiter", new Map(DELIMITERS).get(table?.delimiter)));
    inputs.header_row.placeholder = automatic("header_row", table?.header_row);
  }

  // A question's answer shows here too, and so does a correction that is taken back.
  corrections.onChange(() => {
    for (const option of Object.keys(TITLES)) inputs[option].value = given(option);
  });
  show();
  return { node, show };
}
