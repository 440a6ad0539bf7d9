#include "weft/generate/council.h"

#include "generation.h"

namespace weft::web {
namespace {

struct SeatedCouncil : Object {
  SeatedCouncil(Council seated, std::vector<std::shared_ptr<Model>> members)
      : council(std::move(seated)), models(std::move(members)) {}

  Council council;
  std::vector<std::shared_ptr<Model>> models;
};

Task seat_council(Call& call) {
  std::vector<std::shared_ptr<Model>> models;
  std::vector<CouncilMember> members;
  const Json handles = call["members"];
  for (const Json& handle : handles.items()) {
    const Model& model = *models.emplace_back(call.object<Model>(handle));
    members.push_back({message("members[{}]", members.size()), model.network.get()});
  }
  PendingCouncil pending(std::move(members));
  co_await call.until([&] { return pending.ready(); });
  co_return add_object(std::make_shared<SeatedCouncil>(pending.result(), models),
                       {models.begin(), models.end()});
}

Json council_token_json(const CouncilToken& token) {
  return token_json(token).set("entropies", token.entropies).set("weights", token.weights);
}

Task council_generate(Call& call) {
  const auto seated = call.object<SeatedCouncil>(call["council"]);
  return stream_completion<CouncilGenerator>(call, *seated->models.front(), seated->council,
                                             council_token_json);
}

const Command council_command("council", seat_council);
const Command council_generate_command("councilGenerate", council_generate);

}  // namespace
}  // namespace weft::web
