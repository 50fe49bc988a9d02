#include <algorithm>

#include "predictor/store/label_table.hpp"
#include "predictor/store/node_pattern.hpp"
#include "tests/unit/store/history.hpp"

namespace ueguard::test {
namespace {

struct Listed {
  const char* node;
  int day;
  std::vector<const char*> serials;  // of DIMM_A1, DIMM_A2 and so on
};

void list_modules(Store& store, const Listed& listed) {
  std::vector<InventoryEntry> entries;
  for (const char* serial : listed.serials) {
    InventoryEntry& entry = entries.emplace_back();
    entry.bank_locator = "P1";
    entry.locator = fmt::format("DIMM_A{}", entries.size());
    entry.module.serial = serial;
  }
  StoreSink(store).inventory(listed.node, kStart + Days(listed.day), entries);
}

// "DAY NODE LABEL SERIAL[ new][ from NODE LABEL];"
std::string installations_of(const Store& store) {
  const Fleet fleet = store.fleet();
  const auto place = [&](SlotId slot) {
    return fleet.nodes[fleet.slots[slot].node] + fleet.slots[slot].label.substr(7);
  };
  std::string text;
  for (const Installation& one : fleet.installations) {
    text += fmt::format("{} {} {}{}{};", (one.time - kStart) / Days(1), place(one.slot),
                        one.module.serial, one.replacement ? " new" : "",
                        one.moved_from ? " from " + place(*one.moved_from) : "");
  }
  return text;
}

TEST(nodes_are_named_by_slurms_lists_or_by_shell_patterns) {
  const auto matching = [](std::string_view pattern) {
    std::string found;
    for (const char* name : {"cn0", "cn2", "cn02", "cn12", "cn120", "r1n10", "gpua"}) {
      if (node_matches(pattern, name)) found += fmt::format("{} ", name);
    }
    return found;
  };
  EXPECT_EQ(matching("cn[1-20]"), "cn2 cn12 ");
  EXPECT_EQ(matching("cn[01-03,100-200]"), "cn02 cn120 ");
  EXPECT_EQ(matching("r[1-2]n[9-10], cn0"), "cn0 r1n10 ");
  EXPECT_EQ(matching("cn[1-2]0,cn[11-12]0"), "cn120 ");
  EXPECT_EQ(matching("cn[0-1]?,gpu[ab]"), "cn02 cn12 gpua ");
  EXPECT_EQ(matching("cn[1-,cn[],"), "");
}

TEST(replacements_and_moves_do_not_depend_on_the_order_of_import) {
  const std::vector<Listed> listings{{"n1", 0, {"a", "b"}},
                                     {"n1", 1, {"c", "b"}},
                                     {"n1", 2, {"c", "b"}},
                                     {"n1", 4, {"c", ""}},
                                     {"n2", 3, {"a"}}};
  std::array<int, 5> order{0, 1, 2, 3, 4};
  do {
    Store store = memory_store();
    for (const int i : order) list_modules(store, listings[i]);
    list_modules(store, listings[0]);
    EXPECT_EQ(installations_of(store), "0 n1_A1 a;0 n1_A2 b;1 n1_A1 c new;3 n2_A1 a from n1_A1;");
  } while (std::next_permutation(order.begin(), order.end()));
}

TEST(two_modules_that_change_places_both_move) {
  Store store = memory_store();
  list_modules(store, {"n1", 0, {"a", "b"}});
  list_modules(store, {"n1", 1, {"b", "a"}});
  EXPECT_EQ(installations_of(store),
            "0 n1_A1 a;0 n1_A2 b;1 n1_A1 b new from n1_A2;1 n1_A2 a new from n1_A1;");
}

TEST(a_serial_that_several_slots_share_moves_nothing) {
  Store store = memory_store();
  list_modules(store, {"n1", 0, {"1234", "1234"}});
  list_modules(store, {"n2", 1, {"1234", "1234"}});
  EXPECT_EQ(installations_of(store), "0 n1_A1 1234;0 n1_A2 1234;1 n2_A1 1234;1 n2_A2 1234;");
}

TEST(the_inventory_after_an_admins_replacement_is_no_second_one) {
  Store store = memory_store();
  list_modules(store, {"n1", 0, {"a"}});
  const Revision before = store.revision();
  store.add_replacement(store.fleet().installations.at(0).slot, kStart + Days(1));
  EXPECT(store.changes_since(before).rewritten_from == std::vector{kStart + Days(1)});
  list_modules(store, {"n1", 5, {"b"}});
  EXPECT_EQ(installations_of(store), "0 n1_A1 a;1 n1_A1  new;5 n1_A1 b;");
}

TEST(labels_find_their_slot_by_locator_or_by_the_sites_table) {
  constexpr const char* kKernel = "CPU_SrcID#0_MC#0_Chan#1_DIMM#0";
  Store store = memory_store();
  write(store, {record_at(0, Reporter::table, "A1"), record_at(1, Reporter::table, kKernel)});
  list_modules(store, {"n1", 0, {"a", "b"}});
  write(store, {record_at(2, Reporter::table, "P1 DIMM_A2")});
  EXPECT_EQ(history_of(store),
            fmt::format("0 n1 ce 1 P1 DIMM_A1;1 n1 ce 1 {};2 n1 ce 1 P1 DIMM_A2;", kKernel));
  const Revision before = store.revision();
  store.set_labels(read_label_table(scratch_file(
      "labels.csv",
      fmt::format("Nodes;Label;Slot\r\ngpu*;{0};DIMM_A1\r\n;{0};DIMM_A2\r\n", kKernel))));
  EXPECT_EQ(history_of(store), "0 n1 ce 1 P1 DIMM_A1;1 n1 ce 1 P1 DIMM_A2;2 n1 ce 1 P1 DIMM_A2;");
  EXPECT(store.changes_since(before).fleet_changed);
  const Fleet fleet = store.fleet();
  EXPECT(fleet.slots[fleet.installations.at(1).slot].socket == 0U);
  store.set_labels({});
  EXPECT_EQ(history_of(store, {kStart + 1s, kStart + 2s}), fmt::format("1 n1 ce 1 {};", kKernel));
}

TEST(a_label_table_with_a_fault_names_its_line) {
  EXPECT_ERROR(read_label_table(scratch_file("a.csv", "label,slot\nx,A1\nx,A2\n")),
               "a.csv:3: \"x\" is already in slot \"A1\"");
  EXPECT_ERROR(read_label_table(scratch_file("b.csv", "label,slot\nx,\n")), "b.csv:2: a row needs");
  EXPECT_ERROR(read_label_table(scratch_file("c.csv", "label,place\nx,y\n")), "slot");
}

TEST(sockets_and_gpus_show_in_labels) {
  const std::vector<std::pair<const char*, int>> sockets{{"CPU_SrcID#1_MC#0_Chan#2_DIMM#0", 1},
                                                         {"mc#1csrow#2channel#0", 1},
                                                         {"CPU2_DIMM_A1", 2},
                                                         {"P0 CHANNEL A DIMM 1", 0},
                                                         {"PROC 2 DIMM 9", 2},
                                                         {"Socket=1 Channel=A DIMM=0", 1},
                                                         {"A2", -1},
                                                         {"Chip3", -1},
                                                         {"PCI:0000:3b:00", -1}};
  for (const auto& [label, socket] : sockets) {
    Store store = memory_store();
    write(store, {record_at(0, Reporter::table, label)});
    const Slot slot = store.fleet().slots.at(1);
    EXPECT_EQ(slot.socket ? int(*slot.socket) : -1, socket);
    EXPECT_EQ(slot.gpu, slot.label == "PCI:0000:3b:00");
  }
}

}  // namespace
}  // namespace ueguard::test
