// The worker's entry under Node.
import { serve, workerPlatform } from "./worker_platform.js";

serve(workerPlatform);
