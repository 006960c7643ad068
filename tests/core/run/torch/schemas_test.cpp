#include "core/dialects/aten/schemas/torch_names.h"
#include "core/dialects/aten/schemas/torch_schemas.h"
#include "core/formats/read.h"
#include "core/ir/dialect.h"
#include "core/ir/lookup.h"

#include <catch2/catch_test_macros.hpp>

namespace graphloupe {
namespace {

TEST_CASE("Both dialects' operators have their names in the registry", "[torch]") {
    CHECK(torchName("torch.aten.add.Tensor").op == "aten::add");
    CHECK(torchName("torch.aten.add.Tensor").overload == "Tensor");
    CHECK(torchName("torch.prim.If").op == "prim::If");
    CHECK(torchName("prim::TensorToBool").op == "aten::Bool");
    CHECK(torchName("torch.constant.int").op == "torch.constant.int");
    CHECK_FALSE(torchName("aten::add").overload);
}

TEST_CASE("The types of a Torch node's inputs pick its schema", "[torch]") {
    const Model model = readModelFromMemory(R"(graph(%x : Tensor, %n : int, %dims : int[]):
  %both : Tensor = aten::max(%x, %x)
  %values : Tensor, %indices : Tensor = aten::max(%x, %n)
  %sum : Tensor = aten::sum(%x, %dims)
  %count : int = aten::add(%n, %n)
  %custom : Tensor = mine::op(%x)
  return (%x)
)");
    const auto schema = [&](std::string_view name) { return schemaOf(model, findNode(model, name)); };
    CHECK(schema("both")->input(1)->name == "other");
    CHECK(schema("values")->input(1)->name == "dim");
    CHECK(schema("values")->output(1)->name == "indices");
    CHECK(schema("sum")->input(2)->name == "keepdim");
    CHECK(schema("sum")->input(2)->defaultValue == Datum::ofBool(false));
    CHECK(schema("count")->input(0)->typeName == "int");
    CHECK_FALSE(schema("custom"));

    const auto offered = model.dialect().availableOperators(model, model.entry);
    CHECK(std::ranges::count(offered, "aten::conv2d", &OperatorSchema::op) == 1);
    CHECK(std::ranges::count(offered, "aten::from_file", &OperatorSchema::op) == 0);
}

TEST_CASE("An argument that has its default is routine", "[torch]") {
    const Model model = readModelFromMemory(R"(graph(%x : Tensor):
  %one : int = prim::Constant[value=1]()
  %y : Tensor = aten::add(%x, %one, %one)
  return (%y)
)");
    CHECK_FALSE(isRoutineTorchArgument(model, findNode(model, "y"), 1));
    CHECK(isRoutineTorchArgument(model, findNode(model, "y"), 2));
}

} // namespace
} // namespace graphloupe
