#pragma once

#include "core/ir/ids.h"

#include <memory>
#include <vector>

namespace graphloupe {

/// Elements by id, in pages that copies of the table share until one of them writes. Adding moves no element.
template <typename Element>
class SharedTable {
public:
    std::uint32_t size() const { return size_; }

    const Element& operator[](Id<Element> id) const { return (*pages_[id.index / pageSize])[id.index % pageSize]; }

    Element& edit(Id<Element> id) { return ownPage(id.index / pageSize)[id.index % pageSize]; }

    Id<Element> add(Element element) {
        if (size_ % pageSize == 0) {
            pages_.push_back(newPage());
        }
        ownPage(size_ / pageSize).push_back(std::move(element));
        return {size_++};
    }

private:
    using Page = std::vector<Element>;
    static constexpr std::uint32_t pageSize = 64;

    static std::shared_ptr<Page> newPage() {
        auto page = std::make_shared<Page>();
        page->reserve(pageSize);
        return page;
    }

    Page& ownPage(std::uint32_t index) {
        std::shared_ptr<Page>& page = pages_[index];
        if (page.use_count() > 1) {
            auto copy = newPage();
            copy->assign(page->begin(), page->end());
            page = std::move(copy);
        }
        return *page;
    }

    std::vector<std::shared_ptr<Page>> pages_;
    std::uint32_t size_ = 0;
};

} // namespace graphloupe
