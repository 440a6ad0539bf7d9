import { render } from "preact";

import { App } from "./app.tsx";
import { start } from "./state/runtime.ts";
import "./styles/index.css";

start();
render(<App />, document.body);
