// The fields that say how a file is written: its sheet, header, delimiter and so on.

import { choice, field, h, put } from "../dom.js";
import { clearProblems, offer, showBeside } from "../forms.js";
import { typedWithin } from "../typed.js";

const DELIMITERS = [[",", "comma"], [";", "semicolon"], ["tab", "tab"], ["|", "bar"], ["space", "spaces"]];
const DECIMALS = [[".", "point: 1.5"], [",", "comma: 1,5"]];
const ENCODINGS = [
  ["utf-8", "UTF-8"], ["utf-16", "UTF-16"], ["cp1252", "Western"], ["cp1250", "Central European"],
  ["cp1251", "Cyrillic"], ["cp1253", "Greek"], ["cp1254", "Turkish"], ["cp1257", "Baltic"], ["cp850", "Western, DOS"],
  ["cp932", "Japanese"], ["gb18030", "Chinese, simplified"], ["big5", "Chinese, traditional"], ["cp949", "Korean"],
];
const AUTOMATIC = ["", "automatic"];
const MAX_HEADER_ROW = 1000;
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

/** As text, which is empty for "automatic". Undefined if it is wrong, which is then said beside it. */
function rowNumberIn(input) {
  clearProblems(input.parentElement);
  try {
    return input.value.trim() && String(typedWithin(input.value, { min: 0, max: MAX_HEADER_ROW, whole: true }));
  } catch (error) {
    showBeside(input, error.message);
    return undefined;
  }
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
    const { name: option } = target;
    const value = option === "header_row" ? rowNumberIn(target) : target.value;
    if (value === undefined || value === given(option)) return;
    const words = `${TITLES[option]}: ${target.selectedOptions?.[0].text ?? value}`;
    if (value === "") corrections.takeBack(option);
    else corrections.set(option, { option, value, words });
  }
  const menu = (name, options) => choice(TITLES[name], { name, onchange: apply }, [AUTOMATIC, ...options]);
  const typed = (name, title, more) => field(title, { name, placeholder: "automatic", onchange: apply, onkeydown: onEnter(apply), ...more });

  const labels = {
    sheetMenu: menu("sheet", []),
    sheetName: typed("sheet", TITLES.sheet), // While the sheets are not known.
    headerRow: typed("header_row", [TITLES.header_row, h("span", { class: "hint" }, " 0 for none")], { inputmode: "numeric" }),
    delimiter: menu("delimiter", DELIMITERS),
    decimal: menu("decimal", DECIMALS),
    encoding: menu("encoding", ENCODINGS),
  };
  const node = h("fieldset", { class: "columns plain" }, Object.values(labels), missingField(corrections));

  function show(table) {
    const isWorkbook = table?.sheets.length > 0;
    const automatic = (option, found) => (found == null || given(option) ? "automatic" : `automatic: ${found}`);
    labels.sheetMenu.hidden = !isWorkbook;
    labels.sheetName.hidden = Boolean(table);
    labels.delimiter.hidden = labels.encoding.hidden = isWorkbook;
    offer(labels.sheetMenu.control, [["", automatic("sheet", table?.sheet)], ...(table?.sheets ?? [])]);
    labels.sheetMenu.control.value = given("sheet");
    put(labels.delimiter.control.options[0], automatic("delimiter", new Map(DELIMITERS).get(table?.delimiter)));
    labels.headerRow.control.placeholder = automatic("header_row", table?.header_row);
  }

  // A question's answer shows here too, and so does a correction that is taken back.
  corrections.onChange(() => {
    clearProblems(node);
    for (const { control } of Object.values(labels)) control.value = given(control.name);
  });
  show();
  return { node, show };
}
