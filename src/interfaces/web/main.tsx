import "./styles/theme.css";
import "./styles/base.css";
import "./styles/parts.css";
import { createRoot } from "react-dom/client";
import { App } from "./shell/app.js";
import { restoreTheme } from "./shell/theme.js";

restoreTheme();
createRoot(document.getElementById("root") as HTMLElement).render(<App />);
