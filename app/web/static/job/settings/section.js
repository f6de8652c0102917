import { settings } from "./settings.js";

export default { address: "settings", title: "Settings", rows: ({ owner }) => (owner ? [[settings]] : []) };
